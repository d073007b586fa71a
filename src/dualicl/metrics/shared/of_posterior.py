"""The bases of metrics that look inside the linear mixture's posterior."""

from typing import Any

from dualicl.core.context import Context
from dualicl.core.spec import Vector
from dualicl.metrics.base import Metric
from dualicl.predictors.base import Predictor

MAX_SHOWN_GROUPS = 64


class OfPosterior(Metric):
    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.detail == "linear_mixture"

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and context.world.groups > MAX_SHOWN_GROUPS:
            raise ValueError(f"this metric is limited to worlds of {MAX_SHOWN_GROUPS} groups")
        return values


class FromTask(OfPosterior):
    """Measures distances from the task that made the prompts."""

    mu: Vector
    w: Vector

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        if context.prompts.kind != "fixed_task":
            raise ValueError("this metric needs prompts of kind fixed_task")
        task = {"mu": context.prompts.mu, "w": context.prompts.w}
        return super().expand(values | task, short, context)
