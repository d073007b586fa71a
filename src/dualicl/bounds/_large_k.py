"""Where the posterior weights settle as k grows."""

import numpy as np

from dualicl.bounds._bound import Setting
from dualicl.bounds._geometry import squared_norms
from dualicl.records import Floats


def limit_weights(setting: Setting) -> Floats:
    """q: the prior's posterior given the task itself, as far as the inputs' span reveals w."""
    world, geometry = setting.world, setting.geometry
    logs = (
        geometry.log_prior
        - geometry.mu_distances / (2 * world.sigma_mu**2)
        - squared_norms(geometry.offsets @ geometry.basis) / (2 * world.sigma_w**2)
    )
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def limit_offset(setting: Setting) -> Floats:
    """Σ_m q_m (w_m - w*), in the eigenvectors of S on the inputs' span."""
    return limit_weights(setting) @ setting.geometry.offsets @ setting.geometry.spectrum[1]
