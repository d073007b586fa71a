"""risk ≤ E Σ_m p_m (x·(ŵ_m - w*))², by Jensen's inequality alone. Labels may be noisy."""

from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Problem
from dualicl.core.records import Floats
from dualicl.inference.shared.isotropic_posterior import Posterior


class Jensen(Bound):
    kind: Literal["jensen"] = "jensen"

    metric = "risk"
    sampled = True
    title = "Jensen bound"

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return mean_squared_error_of_groups(posterior, problem.task_w)


def mean_squared_error_of_groups(posterior: Posterior, w: Floats) -> Floats:
    """Σ_m p_m (x·(ŵ_m - w))² for each prompt."""
    errors = np.einsum("mip,ip->mp", posterior.w_means - w[:, None], posterior.statistics.query)
    return np.einsum("mp,mp->p", posterior.weights, errors**2)
