"""A curve leaves its first value and later turns back: early ascent, or bounded efficacy."""

from typing import Literal

from dualicl.claims.base import Claim, Found
from dualicl.claims.shared.logic import Finding, Level, at, less, weakest, with_margin
from dualicl.claims.shared.quantity import AnyQuantity, Measured, grouped
from dualicl.core.estimate import Estimate
from dualicl.core.spec import NonNegative


class Turns(Claim):
    kind: Literal["turns"] = "turns"
    #: The quantity.
    of: AnyQuantity
    #: Whether it first rises or first falls.
    shape: Literal["peak", "dip"]
    #: By what share of its first value it must rise, or fall.
    by: NonNegative = 0.0
    #: How far it must come back: from its turning point, past its first value, or not at all.
    back: Literal["partly", "past_start", "no"] = "partly"
    #: The least difference that counts, in leaving and in coming back.
    margin: NonNegative = 0.0

    def _curves(self, found: Found) -> list[list[Measured]]:
        curves = grouped(self.averaged(found["of"]), "k")
        return [curve for curve in curves if len(curve) >= (2 if self.back == "no" else 3)]

    def comparisons(self, found: Found) -> int:
        """The turning point is picked from the data, so every pair of k counts."""
        return sum(len(curve) * (len(curve) - 1) // 2 for curve in self._curves(found))

    def test(self, found: Found, level: Level) -> list[Finding]:
        return [self._turns(curve, level) for curve in self._curves(found)]

    def _turns(self, curve: list[Measured], level: Level) -> Finding:
        first, sign = curve[0], 1 if self.shape == "peak" else -1
        mark = first.plus(first.estimate.absolute().times(sign * self.by))

        def beyond(inner: Measured, outer: Measured, shown: Measured) -> Finding:
            evidence = f"{shown.text()} at k = {shown.at['k']}"
            return less(
                inner.times(sign).plus(Estimate(self.margin)), outer.times(sign), level, evidence
            )

        def turning_at(index: int) -> tuple[int, float, Finding]:
            turn = curve[index]
            steps = [beyond(mark, turn, turn)]
            if self.back != "no":
                base = turn if self.back == "partly" else first
                steps.append(max(beyond(later, base, later) for later in curve[index + 1 :]))
            finding = weakest(steps)._replace(evidence=", then ".join(s.evidence for s in steps))
            return finding.verdict, sign * turn.value, finding

        *_, best = max(map(turning_at, range(1, len(curve) - (self.back != "no"))))
        start = f"{at(first, without='k')}{self.of.called} is {first.text()} at k = {first.at['k']}"
        needed = f", where a {'rise' if sign > 0 else 'fall'} of {self.by:.0%} is needed"
        needed = (needed if self.by else "") + with_margin(self.margin)
        return best._replace(evidence=f"{start}, then {best.evidence}{needed}")
