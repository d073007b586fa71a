"""The exact asymptote of the risk: k² risk → Δq' S⁻¹ Δq / δ_w². It is not a bound."""

from typing import Literal

from dualicl.bounds.base import Bound, Facts, Problem, per_group, require
from dualicl.bounds.shared.conditions import require_clean_labels, require_spreads
from dualicl.bounds.shared.large_k import limit_offset, limit_weights


class LargeKLimit(Bound):
    kind: Literal["large_k_limit"] = "large_k_limit"

    metric = "risk"
    title = "Large-k asymptote"
    standing = "asymptotic"

    def check(self, problem: Problem) -> None:
        require_clean_labels(problem)
        require_spreads(problem)

    def value(self, problem: Problem, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        return _constant(problem) / k**2

    def facts(self, problem: Problem) -> Facts:
        return {"constant": _constant(problem), **per_group("q", limit_weights(problem))}


def _constant(problem: Problem) -> float:
    eigenvalues, _ = problem.geometry.spectrum
    return float(((limit_offset(problem) / problem.world.delta_w) ** 2 / eigenvalues).sum())
