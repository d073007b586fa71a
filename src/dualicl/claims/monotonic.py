"""A quantity rises, or falls, at every step along k, a swept key or training."""

from itertools import pairwise
from typing import Literal

from dualicl.claims.base import Claim, Found, Outcome
from dualicl.claims.shared.logic import Finding, at, less, tail_for, with_margin
from dualicl.claims.shared.quantity import AnyQuantity, Measured, grouped
from dualicl.core.estimate import Estimate
from dualicl.core.spec import BadKeyError, NonNegative
from dualicl.results.selection import Catalogue, show


class Monotonic(Claim):
    kind: Literal["monotonic"] = "monotonic"
    of: AnyQuantity
    direction: Literal["rises", "falls"]
    #: ``k``, ``progress`` (of training), or a swept key in the order of its sweep.
    along: str = "k"
    #: The least step that counts.
    margin: NonNegative = 0.0

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        if self.along not in ("k", "progress"):
            catalogue.check_swept("along", self.along)
        if self.along == "k" and self.mean_over_k:
            raise BadKeyError("along", "after mean_over_k there is no k left to go along")

    @property
    def apart(self) -> set[str]:
        return super().apart | ({self.along} & {"progress"})

    def comparisons(self, found: Found) -> int:
        return sum(len(run) - 1 for run in grouped(self.averaged(found["of"]), self.along))

    def test(self, found: Found) -> Outcome | None:
        values = self.averaged(found["of"])
        steps = [step for run in grouped(values, self.along) for step in pairwise(run)]
        tail = tail_for(len(steps))
        return Outcome(min(self._step(a, b, tail) for a, b in steps), len(steps)) if steps else None

    def _step(self, a: Measured, b: Measured, tail: float) -> Finding:
        start, end = (f"{v.text()} at {self.along} = {show(v.at[self.along])}" for v in (a, b))
        evidence = f"{at(a, without=self.along)}{self.of} is {start}, then {end}"
        low, high = (a, b) if self.direction == "rises" else (b, a)
        return less(
            low.plus(Estimate(self.margin)), high, tail, evidence + with_margin(self.margin)
        )
