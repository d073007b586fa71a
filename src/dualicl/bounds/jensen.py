"""risk ≤ E Σ_m p_m (x·(ŵ_m - w*))², by Jensen's inequality alone. Labels may be noisy."""

from typing import Literal

from dualicl.bounds.base import Bound, Problem
from dualicl.bounds.shared.jensen import mean_squared_error_of_groups
from dualicl.core.records import Floats
from dualicl.inference.shared.linear_posterior import Posterior


class Jensen(Bound):
    kind: Literal["jensen"] = "jensen"

    metric = "risk"
    sampled = True
    title = "Jensen bound"

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return mean_squared_error_of_groups(posterior, problem.geometry.task_w)
