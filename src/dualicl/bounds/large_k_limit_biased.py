"""The exact asymptote of the retrieval risk: v'Sv + 2 v·Δq / (k δ_w). It is not a bound."""

from typing import Literal

from dualicl.bounds.base import Bound, Facts, Problem, per_group, require
from dualicl.bounds.large_k_limit import limit_offset, limit_weights


class LargeKLimitBiased(Bound):
    kind: Literal["large_k_limit_biased"] = "large_k_limit_biased"

    metric = "retrieval_risk"
    title = "Large-k asymptote, biased labels"
    standing = "asymptotic"

    def check(self, problem: Problem) -> None:
        problem.require_target()
        problem.require_clean_labels()
        problem.require_spreads()

    def value(self, problem: Problem, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        limit, constant = _coefficients(problem)
        value = limit + constant / k
        require(value >= 0, "the prompt is long enough for the asymptote not to be negative")
        return value

    def facts(self, problem: Problem) -> Facts:
        limit, constant = _coefficients(problem)
        return {"limit": limit, "constant": constant, **per_group("q", limit_weights(problem))}


def _coefficients(problem: Problem) -> tuple[float, float]:
    """Of 1 and of 1/k."""
    v = -problem.offsets[problem.target]
    overlap = v @ problem.spectrum[1] @ limit_offset(problem)
    return float(problem.mean_square(v)), float(2 * overlap / problem.world.delta_w)
