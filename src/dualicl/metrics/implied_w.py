"""The weight vector that a predictor acts on: least squares on its answers to fresh queries."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.context import Context
from dualicl.core.spec import Count
from dualicl.metrics.base import Metric, MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.questioning import (
    QUERIES_PER_DIMENSION,
    among_first,
    fresh_queries,
    implied_weights,
)
from dualicl.prompts.fixed_task import FixedTask


class ImpliedW(Metric):
    """Gives ``implied_w_<i>`` for each coordinate, and ``implied_w_distance`` from the task's w. It
    is for `fixed_task` prompts.
    """

    kind: Literal["implied_w"] = "implied_w"
    #: Filled in by planning: the prompts.
    task: FixedTask
    #: How many of the first prompts are used. Each costs 4d predictions at each k.
    prompts: Count = Field(100, le=5000)
    reads_first_prompts = True

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not isinstance(context.prompts, FixedTask):
            raise ValueError("implied_w needs prompts of kind fixed_task")
        return {**values, "task": context.prompts}

    def names(self, world: Any) -> tuple[str, ...]:
        return ("implied_w_distance", *numbered(self.kind, world.signature.d))

    def extra_prompts(self, source: Any) -> float:
        return self.prompts * QUERIES_PER_DIMENSION * source.signature.d * len(source.k) / 2

    def measure(self, scored: MetricInput) -> Samples:
        if not (count := among_first(max(self.prompts, 2), scored)):
            return
        w = implied_weights(fresh_queries(self.task, count, scored), scored.predict, scored)
        yield "implied_w_distance", np.linalg.norm(w - self.task.w, axis=1)
        yield from each_row(self.kind, w.T)
