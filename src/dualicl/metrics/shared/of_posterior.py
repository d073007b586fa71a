"""The bases of metrics that look inside a posterior."""

from typing import Any, ClassVar

from dualicl.core.context import Context
from dualicl.core.spec import Vector
from dualicl.inference.shared.linear_base import LinearPosterior
from dualicl.metrics.base import Metric
from dualicl.predictors.base import Predictor

MAX_SHOWN_GROUPS = 64


class OfPosterior(Metric):
    #: The class of posterior that it reads.
    reads: ClassVar[type] = LinearPosterior
    needs = "bayes on a linear_mixture"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.offers(self.reads)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and context.world.groups > MAX_SHOWN_GROUPS:
            raise ValueError(f"this metric is limited to worlds of {MAX_SHOWN_GROUPS} groups")
        return values


class FromTask(OfPosterior):
    """Measures distances from the task that made the prompts."""

    #: Filled in by planning: the task's.
    mu: Vector
    #: Filled in by planning: the task's.
    w: Vector

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        if context.prompts.kind != "fixed_task":
            raise ValueError("this metric needs prompts of kind fixed_task")
        task = {"mu": context.prompts.mu, "w": context.prompts.w}
        return super().expand(values | task, short, context)
