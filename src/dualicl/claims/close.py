"""Two quantities agree within a tolerance, wherever both have a value."""

from typing import Literal

from dualicl.claims.base import Pairwise
from dualicl.claims.shared.logic import Finding, Level, within
from dualicl.claims.shared.quantity import Measured
from dualicl.core.estimate import Estimate
from dualicl.core.spec import NonNegative
from dualicl.results.rounding import rounded


class Close(Pairwise):
    kind: Literal["close"] = "close"
    #: The tolerance is this share of `right`, plus `absolute`.
    within: NonNegative = 0.0
    #: The part of the tolerance that is in the metric's own units.
    absolute: NonNegative = 0.0

    def compare(self, a: Measured, b: Measured, level: Level, evidence: str) -> Finding:
        tolerance = b.estimate.absolute().times(self.within).plus(Estimate(self.absolute))
        if tolerance.value:
            evidence += f", with a tolerance of {rounded(tolerance.value, digits=2)}"
        size = abs(a.value) + abs(b.value)
        return within(a.estimate.minus(b.estimate), tolerance, level, size, evidence)
