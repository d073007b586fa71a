"""Risk as a share of the risk of always predicting 0."""

from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.core.query_control import QueryControl
from dualicl.core.spec import BadKeyError, Positive
from dualicl.metrics.base import Metric, MetricInput, Samples


class NormalisedRisk(Metric):
    kind: Literal["normalised_risk"] = "normalised_risk"
    #: What the risk is divided by. By default, the variance of the prompts' clean labels; required
    #: where that is not known.
    by: Positive

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if context.world.signature.label_classes:
            raise ValueError("normalised_risk needs real labels")
        if "by" in values:
            return values
        for source in (context.prompts, getattr(context.prompts, "world", None)):
            if source is not None and hasattr(source, "label_variance"):
                return {**values, "by": source.label_variance}
        raise BadKeyError("by", "missing; the variance of these prompts' labels is not known")

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, (scored.prediction.mean - scored.clean) ** 2 / self.by

    def controls(self, control: QueryControl) -> Samples:
        yield self.kind, control.against(control.design.w) / self.by
