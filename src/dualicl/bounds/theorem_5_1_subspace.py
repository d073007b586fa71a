"""Appendix L.1: Theorem 5.1 with w_m - w* and A restricted to the span of the inputs."""

from typing import Literal

from dualicl.bounds.base import Bound, Facts, Problem
from dualicl.bounds.theorem_5_1 import worst_direction_error
from dualicl.core.records import Floats
from dualicl.inference.shared.isotropic_posterior import Posterior


class Theorem51Subspace(Bound):
    kind: Literal["theorem_5_1_subspace"] = "theorem_5_1_subspace"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1, subspace form"

    def check(self, problem: Problem) -> None:
        problem.require_clean_labels()

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return worst_direction_error(posterior, problem.offsets, problem.basis)

    def facts(self, problem: Problem) -> Facts:
        return {"dimension": float(problem.basis.shape[1])}
