"""The bases of metrics that look inside a posterior."""

from typing import Any, ClassVar

from dualicl.core.context import Context
from dualicl.core.spec import Vector
from dualicl.inference.shared.linear_base import LinearPosterior
from dualicl.metrics.base import Metric

MAX_SHOWN_GROUPS = 64


class OfPosterior(Metric):
    reads: ClassVar[type | None] = LinearPosterior
    needs = "bayes on a linear_mixture"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if context.world.groups > MAX_SHOWN_GROUPS:
            raise ValueError(f"this metric is limited to worlds of {MAX_SHOWN_GROUPS} groups")
        return values


class FromTask(OfPosterior):
    """Measures distances from the task that made the prompts."""

    #: Filled in by planning: the task's.
    mu: Vector
    #: Filled in by planning: the task's.
    w: Vector

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if context.prompts.kind != "fixed_task":
            raise ValueError("this metric needs prompts of kind fixed_task")
        task = {"mu": context.prompts.mu, "w": context.prompts.w}
        return super().planned(values | task, context)
