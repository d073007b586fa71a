"""Assumption 4 and the constants that Theorem 6.1 and Lemma 6.2 build from it."""

import math
from typing import NamedTuple

import numpy as np

from dualicl.bounds.base import Facts, Problem, require
from dualicl.bounds.shared.conditions import (
    require_clean_labels,
    require_isotropic_inputs,
    require_target,
    require_unit_norm,
)
from dualicl.bounds.shared.geometry import squared_norms

#: A smaller margin is a tie that rounding has broken.
MIN_MARGIN = 1e-12


class Margins(NamedTuple):
    """How much nearer the task is to the target group α than to any rival β."""

    d_mu_squared: float
    rival_distance: float  # min |w_β - w*|²
    bias: float  # |w_α - w*|²
    u_squared: float
    log_r: float  # of the largest ratio of prior weights

    @property
    def d_w_squared(self) -> float:
        return self.rival_distance - self.bias

    def facts(self) -> Facts:
        return {
            "d_mu_squared": self.d_mu_squared,
            "d_w_squared": self.d_w_squared,
            "u_squared": self.u_squared,
            "r": np.exp(self.log_r),
        }


def margins(problem: Problem) -> Margins:
    geometry, target = problem.geometry, problem.target
    rival_distance = float(np.delete(geometry.w_distances, target).min())
    bias = float(geometry.w_distances[target])
    return Margins(
        float(np.delete(geometry.mu_distances, target).min() - geometry.mu_distances[target]),
        rival_distance,
        bias,
        rival_distance - (1 + problem.tau**-2) * bias,
        float(np.ptp(geometry.log_prior)),
    )


def require_input_margin(problem: Problem) -> None:
    """What Theorem 6.1 and Lemma 6.2 both assume."""
    require_target(problem)
    require_clean_labels(problem)
    require_isotropic_inputs(problem)
    geometry = problem.geometry
    require(problem.world.groups > 1, "the world has at least two groups")
    require(geometry.prior.min() > 0, "every group has a positive weight")
    require_unit_norm(geometry.mu, "every group's mu")
    require_unit_norm(geometry.w, "every group's w")
    require_unit_norm(geometry.task_mu, "the task's mu")
    require(
        margins(problem).d_mu_squared > MIN_MARGIN,
        "the task's mu is nearest to the target group's (d_μ² > 0)",
    )


def require_all_margins(problem: Problem) -> None:
    require_input_margin(problem)
    require_unit_norm(problem.geometry.task_w, "the task's w")
    margin = margins(problem)
    require(
        margin.d_w_squared > MIN_MARGIN, "the task's w is nearest to the target group's (d_w² > 0)"
    )
    require(
        margin.u_squared > MIN_MARGIN,
        "|w_β - w*|² exceeds (1 + 1/τ²)|w_α - w*|² for every other group β (u² > 0)",
    )


def log_c0(problem: Problem, k: int) -> float:
    """The log of the paper's C_{k=0}, the query's share of the odds, for the worst rival."""
    geometry, world, target, tau = problem.geometry, problem.world, problem.target, problem.tau
    width = 2 * (world.sigma_x**2 + (k + 1) * world.sigma_mu**2)
    tilt = 4 * tau**2 * squared_norms(geometry.mu - geometry.mu[target]) / width**2
    lead = geometry.mu_distances - geometry.mu_distances[target]
    logs = np.log(geometry.input_energy + tau**2 * tilt) + tilt / 2 - lead / width
    return math.log(2) + float(np.delete(logs, target).max())
