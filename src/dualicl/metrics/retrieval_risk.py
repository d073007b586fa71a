"""Squared error against the function of the target group's centre."""

from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.core.query_control import QueryControl
from dualicl.core.spec import Count
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.worlds.base import AnyWorld


class RetrievalRisk(Metric):
    kind: Literal["retrieval_risk"] = "retrieval_risk"
    #: Filled in by planning: the experiment's.
    world: AnyWorld
    #: Filled in by planning: the prompts' `target_group`.
    group: Count

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not context.prompts.target_group or context.world.signature.label_classes:
            raise ValueError("retrieval_risk needs real labels and prompts.target_group")
        return {**values, "world": context.world, "group": context.prompts.target_group}

    def measure(self, scored: MetricInput) -> Samples:
        target = self.world.group_labels(self.group, scored.prompts.query(scored.position))
        yield self.kind, (scored.prediction.mean - target) ** 2

    def controls(self, control: QueryControl) -> Samples:
        w = self.world.group_labels(self.group, np.eye(len(control.query)))
        yield self.kind, control.against(w[:, None])
