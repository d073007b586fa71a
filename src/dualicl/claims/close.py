"""Two quantities agree within a tolerance, wherever both have a value."""

import math
from typing import Literal

from dualicl.claims.shared.logic import Finding, decide
from dualicl.claims.shared.pairwise import Pairwise
from dualicl.claims.shared.quantity import Measured
from dualicl.core.spec import NonNegative


class Close(Pairwise):
    kind: Literal["close"] = "close"
    #: The tolerance is this share of `right`, plus `absolute`.
    within: NonNegative = 0.0
    absolute: NonNegative = 0.0

    def compare(self, a: Measured, b: Measured, z: float, evidence: str) -> Finding:
        tolerance = self.within * abs(b.value) + self.absolute
        margin = tolerance - abs(a.value - b.value)
        size = abs(a.value) + abs(b.value)
        verdict = decide(margin, a.stderr + (1 + self.within) * b.stderr, z, size, strict=False)
        evidence += f", with a tolerance of {tolerance:.2g}" if tolerance else ""
        return Finding(verdict, margin / (size or math.inf), evidence)
