"""A curve follows a power of k: its slope on logarithmic axes, from its first k to its last."""

import math
from typing import Literal

from dualicl.claims.base import Claim, Found, Outcome
from dualicl.claims.shared.logic import Finding, at, tail_for, within
from dualicl.claims.shared.quantity import AnyQuantity, Measured, grouped
from dualicl.core.estimate import Estimate
from dualicl.core.spec import Number, Positive


class Slope(Claim):
    kind: Literal["slope"] = "slope"
    of: AnyQuantity
    power: Number
    within: Positive

    def comparisons(self, found: Found) -> int:
        return len(grouped(self.averaged(found["of"]), "k"))

    def test(self, found: Found) -> Outcome | None:
        usable = [v for v in self.averaged(found["of"]) if v.at.get("k") and v.value > 0]
        curves = [curve for curve in grouped(usable, "k") if len(curve) > 1]
        tail = tail_for(len(curves))
        findings = [self._slope(curve[0], curve[-1], tail) for curve in curves]
        return Outcome(min(findings), len(curves)) if curves else None

    def _slope(self, a: Measured, b: Measured, tail: float) -> Finding:
        span = math.log(b.at["k"] / a.at["k"])
        slope = b.estimate.log_ratio(a.estimate).times(1 / span)
        evidence = (
            f"{at(a, without='k')}{self.of} has slope {slope.value:.3f} ± {slope.stderr:.2g} "
            f"from k = {a.at['k']} to {b.at['k']}, against {self.power:g} within {self.within:g}"
        )
        gap = slope.minus(Estimate(self.power))
        return within(gap, Estimate(self.within), tail, abs(slope.value), evidence)
