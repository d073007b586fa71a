"""Prompts whose tasks are drawn from a world, with its noises."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.blocks import Block
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.records import Sample
from dualicl.core.spec import BadKeyError, Spec
from dualicl.prompts.shared.of_world import OfWorld
from dualicl.prompts.shared.resolution import check_resolution
from dualicl.prompts.shared.rotation import sample_statistics
from dualicl.prompts.shared.sobol import Points


class Shorthand(Spec):
    #: `fresh` draws each task anew from the law that the world's pool was drawn from.
    tasks: Literal["from_pool", "fresh"] | None = None


def _with_endless_pool(world: Any) -> dict[str, Any]:
    origin = [[0.0] * world.d]
    return world.changed({"mu": origin, "w": origin, "sigma_w": math.hypot(1, world.sigma_w)})


class Prior(OfWorld):
    kind: Literal["prior"] = "prior"
    label_noise: bool = True

    shorthand = Shorthand

    @classmethod
    def expand(
        cls, values: dict[str, Any], short: Shorthand, context: Context | None
    ) -> dict[str, Any]:
        if short.tasks and "world" in values:
            raise BadKeyError("tasks", "'world' already says where tasks come from")
        if short.tasks and not (context and getattr(context.world, "pool", None)):
            raise BadKeyError("tasks", "needs a linear_mixture world with a pool")
        if context and short.tasks == "fresh":
            values["world"] = _with_endless_pool(context.world)
        return super().expand(values, short, context)

    @model_validator(mode="after")
    def _check_resolution(self, info: Any) -> Self:
        own: Any = self.world
        if info.context and info.context.world and self.has_statistics:
            centres = (np.zeros((1, own.d)), np.ones((1, own.d))) if own.pool else own.centres
            mu, w = (np.abs(part).max(axis=0) for part in centres)
            x, w = mu + own.sigma_mu + own.sigma_x, w + own.sigma_w
            check_resolution(info.context.world, x, w, own.sigma_x, own.sigma_y, self.k[-1])
        return self

    @property
    def has_statistics(self) -> bool:
        return self.world.has_statistics

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        sample = self.world.sample(draws, count, length)
        return sample if self.label_noise else sample._replace(y=sample.clean)

    def sample_statistics(self, points: Points) -> Block:
        world: Any = self.world
        # The first coordinate is the most even, so each group gets its share of the prompts.
        edges = np.cumsum(world.shares)
        group = np.searchsorted(edges[:-1] / edges[-1], points.uniform(1)[0], side="right")
        mu, w = (np.ascontiguousarray(part[group].T) for part in world.centres)
        w += world.sigma_w * points.normal(world.d)
        mu += world.sigma_mu * points.normal(world.d)
        sd_y = world.sigma_y if self.label_noise else 0.0
        return sample_statistics(points, self.k, mu, w, np.full(world.d, world.sigma_x), sd_y)
