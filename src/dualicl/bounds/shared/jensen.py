"""What the two Jensen bounds average."""

import numpy as np

from dualicl.core.records import Floats
from dualicl.inference.shared.linear_posterior import Posterior


def mean_squared_error_of_groups(posterior: Posterior, w: Floats) -> Floats:
    """Σ_m p_m (x·(ŵ_m - w))² for each prompt."""
    errors = np.einsum("mip,ip->mp", posterior.w_means - w[:, None], posterior.statistics.query)
    return np.einsum("mp,mp->p", posterior.weights, errors**2)
