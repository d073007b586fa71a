"""A curve follows a power of k: its slope on logarithmic axes, from its first k to its last."""

import math
from typing import Literal

from dualicl.claims.base import Claim, Found
from dualicl.claims.shared.logic import Finding, Level, at, place, within
from dualicl.claims.shared.quantity import AnyQuantity, Measured, grouped
from dualicl.core.estimate import Estimate
from dualicl.core.spec import Number, Positive
from dualicl.results.rounding import in_a_sentence


class Slope(Claim):
    kind: Literal["slope"] = "slope"
    #: The quantity.
    of: AnyQuantity
    #: The slope that is claimed.
    power: Number
    #: By how much the slope may differ from it.
    within: Positive

    def _curves(self, found: Found) -> list[list[Measured]]:
        usable = [v for v in self.averaged(found["of"]) if v.at.get("k") and v.value > 0]
        return [curve for curve in grouped(usable, "k") if len(curve) > 1]

    def comparisons(self, found: Found) -> int:
        """Before a run no value may be positive, and then every curve counts."""
        return len(self._curves(found) or grouped(self.averaged(found["of"]), "k"))

    def test(self, found: Found, level: Level) -> list[Finding]:
        return [self._slope(curve[0], curve[-1], level) for curve in self._curves(found)]

    def _slope(self, a: Measured, b: Measured, level: Level) -> Finding:
        span = math.log(b.at["k"] / a.at["k"])
        slope = b.estimate.log_ratio(a.estimate).times(1 / span)
        evidence = (
            f"{at(a, without='k')}{self.of.called} has the slope "
            f"{in_a_sentence(slope.value, slope.stderr)} on logarithmic axes, "
            f"from k = {a.at['k']} to {b.at['k']}, "
            f"against {self.power:g} with a tolerance of {self.within:g}"
        )
        gap = slope.minus(Estimate(self.power))
        finding = within(gap, Estimate(self.within), level, abs(slope.value), evidence)
        return finding.placed(place(a, without="k"))
