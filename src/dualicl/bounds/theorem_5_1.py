"""Theorem 5.1: risk ≤ Σ_m |w_m - w*|² E[p_m |x|² λ_max(A)²], at every k."""

from typing import Literal

from dualicl.bounds.base import Bound, Problem
from dualicl.bounds.shared.conditions import require_clean_labels
from dualicl.bounds.shared.shrinkage import worst_direction_error
from dualicl.core.records import Floats
from dualicl.inference.shared.linear_posterior import Posterior


class Theorem51(Bound):
    kind: Literal["theorem_5_1"] = "theorem_5_1"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1"

    def check(self, problem: Problem) -> None:
        require_clean_labels(problem)

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return worst_direction_error(posterior, problem.geometry.offsets)
