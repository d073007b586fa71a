"""retrieval_risk ≤ E Σ_m p_m (x·(ŵ_m - w_α))², by Jensen's inequality alone."""

from typing import Literal

from dualicl.bounds.base import Bound, Problem
from dualicl.bounds.jensen import mean_squared_error_of_groups
from dualicl.core.records import Floats
from dualicl.inference.shared.isotropic_posterior import Posterior


class JensenBiased(Bound):
    kind: Literal["jensen_biased"] = "jensen_biased"

    metric = "retrieval_risk"
    sampled = True
    title = "Jensen bound, biased labels"

    def check(self, problem: Problem) -> None:
        problem.require_target()

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return mean_squared_error_of_groups(posterior, problem.w[problem.target])
