"""Two quantities agree within a tolerance, wherever both have a value."""

import math
from typing import Literal

from dualicl.claims.shared.logic import Finding, decide
from dualicl.claims.shared.pairwise import Pairwise
from dualicl.claims.shared.quantity import Measured
from dualicl.core.estimate import Estimate
from dualicl.core.spec import NonNegative


class Close(Pairwise):
    kind: Literal["close"] = "close"
    #: The tolerance is this share of `right`, plus `absolute`.
    within: NonNegative = 0.0
    absolute: NonNegative = 0.0

    def compare(self, a: Measured, b: Measured, z: float, evidence: str) -> Finding:
        tolerance = b.estimate.absolute().times(self.within).plus(Estimate(self.absolute))
        margin = tolerance.minus(a.estimate.minus(b.estimate).absolute())
        size = abs(a.value) + abs(b.value)
        verdict = decide(margin, z, size, strict=False)
        evidence += f", with a tolerance of {tolerance.value:.2g}" if tolerance.value else ""
        return Finding(verdict, margin.value / (size or math.inf), evidence)
