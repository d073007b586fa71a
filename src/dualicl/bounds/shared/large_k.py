"""Where the posterior weights settle as k grows."""

import numpy as np

from dualicl.bounds.base import Problem
from dualicl.bounds.shared.geometry import squared_norms
from dualicl.core.records import Floats


def limit_weights(problem: Problem) -> Floats:
    """q: the prior's posterior given the task itself, as far as the inputs' span reveals w."""
    world, geometry = problem.world, problem.geometry
    logs = (
        geometry.log_prior
        - geometry.mu_distances / (2 * world.sigma_mu**2)
        - squared_norms(geometry.offsets @ geometry.basis) / (2 * world.sigma_w**2)
    )
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def limit_offset(problem: Problem) -> Floats:
    """Σ_m q_m (w_m - w*), in the eigenvectors of S on the inputs' span."""
    return limit_weights(problem) @ problem.geometry.offsets @ problem.geometry.spectrum[1]
