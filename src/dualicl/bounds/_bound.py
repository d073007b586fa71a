"""What every theorem offers: a curve over k, named numbers, or both."""

from dataclasses import dataclass
from typing import Any, ClassVar

from dualicl.prompts.fixed_task import FixedTask
from dualicl.records import Floats
from dualicl.spec import Spec
from dualicl.worlds.linear_mixture import LinearMixture

Facts = dict[str, float | str]


class ConditionError(Exception):
    """A theorem does not apply. The message names the condition, and does not mention k."""


def require(holds: object, condition: str) -> None:
    if not holds:
        raise ConditionError(condition)


@dataclass(frozen=True)
class Setting:
    world: LinearMixture
    task: FixedTask
    target_group: int | None = None  # counted from 1


class Bound(Spec):
    kind: str
    #: The metric that the curve bounds; None for a theorem that has only `facts`.
    metric: ClassVar[str | None]
    #: Whether the curve is an expectation over the prompts (`samples`) or a formula (`value`).
    sampled: ClassVar[bool] = False
    #: How a legend names it.
    title: ClassVar[str]

    def check(self, setting: Setting) -> None:
        """Raise ConditionError for a condition that fails whatever k is."""

    def value(self, setting: Setting, k: int) -> float:
        """The formula at k. Raises ConditionError where it does not hold at this k."""
        raise NotImplementedError

    def samples(self, setting: Setting, posterior: Any) -> Floats:
        """What is averaged, for each prompt of a `dualicl.inference` posterior."""
        raise NotImplementedError

    def facts(self, setting: Setting) -> Facts:
        """Constants, intervals and predictions, for the report."""
        return {}
