"""Squared error against the clean label."""

from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.core.query_control import QueryControl
from dualicl.metrics.base import Metric, MetricInput, Samples


class Risk(Metric):
    kind: Literal["risk"] = "risk"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if context.world.signature.label_classes:
            raise ValueError(
                "risk needs real labels, but the world has classes; try log_loss or error_rate"
            )
        return values

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, (scored.prediction.mean - scored.clean) ** 2

    def controls(self, control: QueryControl) -> Samples:
        yield self.kind, control.against(control.design.w)
