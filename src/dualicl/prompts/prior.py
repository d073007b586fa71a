"""Prompts whose tasks are drawn from a world, with its noises."""

import math
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.records import Floats, Sample
from dualicl.core.spec import BadKeyError, Spec
from dualicl.prompts.base import LabelDistribution, OfWorld, check_resolution
from dualicl.prompts.shared.sobol import Points


class Shorthand(Spec):
    #: For a world with a `pool`, and not with `world`: `fresh` draws each task anew, from the
    #: distribution that the pool was drawn from. By default, `from_pool`.
    tasks: Literal["from_pool", "fresh"] | None = None


def _with_endless_pool(world: Any) -> dict[str, Any]:
    if not world.is_isotropic:
        raise BadKeyError("tasks", "fresh tasks need a pool whose sigmas are single numbers")
    origin = [[0.0] * world.d]
    return world.changed({"mu": origin, "w": origin, "sigma_w": math.hypot(1, world.sigma_w)})


class Prior(OfWorld):
    kind: Literal["prior"] = "prior"
    #: `false` shows clean labels.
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
        if info.context and info.context.world and own.kind == "linear_mixture":
            centres = (np.zeros((1, own.d)), np.ones((1, own.d))) if own.pool else own.centres
            mu, w = (np.abs(part).max(axis=0) for part in centres)
            sd_mu, sd_w, sd_x, sd_y = (spread.sizes.max(axis=0) for spread in own.spreads)
            x, w = mu + sd_mu + sd_x, w + sd_w
            check_resolution(info.context.world, x, w, sd_x.max(), sd_y.max(), self.k[-1])
        return self

    @property
    def has_statistics(self) -> bool:
        world: Any = self.world
        return world.has_statistics and world.spreads.x.is_one_number

    def label_distribution(self, world: Any) -> LabelDistribution:
        is_shown = self.label_noise or self.world.is_scored_by_likelihood
        if not is_shown and self.world.label_noise is None:
            raise ValueError("scoring a distribution needs these prompts' noise: set label_noise")
        return LabelDistribution(is_shown, self.world.label_noise)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        sample = self.world.sample(draws, count, length)
        return sample if self.label_noise else sample._replace(y=sample.clean)

    @property
    def task_groups(self) -> int:
        return self.world.groups

    @property
    def noises(self) -> tuple[Floats, float]:
        world: Any = self.world
        return np.full(world.d, world.sigma_x), world.sigma_y if self.label_noise else 0.0

    def task_centres(self) -> tuple[Floats, Floats, Floats, Floats]:
        world: Any = self.world
        return world.shares, *world.centres, world.spreads.w.roots(world.groups, world.d)

    def sample_tasks(self, draws: Draws, count: int) -> tuple[Floats, Floats]:
        world: Any = self.world
        _, mu, w = world.sample_tasks(draws, count)
        return mu, w

    def tasks_at(self, points: Points) -> tuple[Floats, Floats]:
        world: Any = self.world
        # The first coordinate is the most even, so each group gets its share of the prompts.
        edges = np.cumsum(world.shares)
        group = np.searchsorted(edges[:-1] / edges[-1], points.uniform(1)[0], side="right")
        mu, w = (np.ascontiguousarray(part[group].T) for part in world.centres)
        for part, spread in ((w, world.spreads.w), (mu, world.spreads.mu)):
            part += spread.scatter(points.normal(world.d).T, group).T
        return mu, w
