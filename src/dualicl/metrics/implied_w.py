"""The weight vector that a predictor acts on: least squares on its answers to fresh queries."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.blocks import Sequences
from dualicl.context import Context
from dualicl.draws import Draws, Stream
from dualicl.metrics._metric import Metric, Samples, Scene, each_row, numbered
from dualicl.prompts.fixed_task import FixedTask
from dualicl.spec import Count

QUERIES_PER_DIMENSION = 4


class ImpliedW(Metric):
    kind: Literal["implied_w"] = "implied_w"
    task: FixedTask
    #: Each probed prompt costs 4d predictions at each k, so only the first few are.
    prompts: Count = Field(100, le=5000)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and not isinstance(context.prompts, FixedTask):
            raise ValueError("implied_w needs prompts of kind fixed_task")
        return {**values, "task": context.prompts} if context else values

    @property
    def needs_sequences(self) -> bool:
        return True

    def names(self, world: Any) -> tuple[str, ...]:
        return ("implied_w_distance", *numbered(self.kind, world.signature.d))

    def measure(self, scene: Scene) -> Samples:
        block: Any = scene.prompts
        count = min(max(self.prompts, 2) - block.first, len(block.x))
        if count <= 0:
            return
        k, d = scene.k, len(self.task.mu)
        probes = QUERIES_PER_DIMENSION * d
        # The same queries for every predictor, so that their implied weights are paired too.
        draws = Draws(scene.seed, Stream.EVALUATION, block.first, k)
        queries = self.task.sample(draws, count, probes).x
        x, y = (np.repeat(part[:count, : k + 1], probes, axis=0) for part in (block.x, block.y))
        x[:, k] = queries.reshape(-1, d)
        (answers,) = scene.predict(Sequences((k,), x, y))
        w = (np.linalg.pinv(queries) @ answers.value.reshape(count, probes, 1))[..., 0]
        yield "implied_w_distance", np.linalg.norm(w - self.task.w, axis=1)
        yield from each_row(self.kind, w.T)
