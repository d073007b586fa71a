"""The base of claims that compare two quantities, wherever both have a value."""

from dualicl.claims._claim import Claim, Outcome
from dualicl.claims._logic import Finding, at, threshold
from dualicl.claims._quantity import AnyQuantity, Measured, Results, paired


class Pairwise(Claim):
    left: AnyQuantity
    right: AnyQuantity

    def compare(self, a: Measured, b: Measured, z: float, evidence: str) -> Finding:
        raise NotImplementedError

    def test(self, results: Results) -> Outcome | None:
        pairs = paired(self.values(self.left, results), self.values(self.right, results))
        z = threshold(len(pairs))
        findings = [self.compare(a, b, z, self._quote(a, b)) for a, b in pairs]
        return Outcome(min(findings), len(pairs)) if pairs else None

    def _quote(self, a: Measured, b: Measured) -> str:
        # Enough digits to tell the two apart, as when a bound misses by a millionth.
        digits = next((n for n in (4, 8) if f"{a.value:.{n}g}" != f"{b.value:.{n}g}"), 4)
        sides = ((self.left, a), (self.right, b))
        measured = " and ".join(f"{q} is {value.text(digits)}" for q, value in sides if q.of)
        constants = "".join(f", against {value.text(digits)}" for q, value in sides if not q.of)
        return at(a, b) + measured + ", averaged over k" * self.mean_over_k + constants
