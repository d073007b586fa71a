"""Assumption 4, and the constants and interval of k that Theorem 6.1 and Lemma 6.2 build on it.

The "particular interval" is the intersection of the conditions of Appendix M.1.5. They have Lemma
K.1's corrected limits. With the printed ones, the bounds are false.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dualicl.bounds.base import (
    Facts,
    Problem,
    require,
    require_clean_labels,
    require_isotropic_inputs,
    require_target,
    require_unit_norm,
    squared_norms,
)
from dualicl.bounds.shared.concentration import deviation, lower, upper

#: A smaller margin is a tie that rounding has broken.
MIN_MARGIN = 1e-12
#: δ is the square of a square root, so 1/δ may fall just short of a whole number.
ROUNDING = 1 + 1e-12
SEARCH_LIMIT = 10**100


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


class Floor(NamedTuple):
    """A condition that holds from some k on. The paper takes t = k^(-1/4) throughout."""

    name: str
    words: str
    holds: Callable[[int], bool]


class Interval(NamedTuple):
    ceiling: float
    ceiling_words: str
    floors: Sequence[Floor]

    def require_within(self, k: int) -> None:
        require(k <= self.ceiling, self.ceiling_words)
        for floor in self.floors:
            require(k > 0 and floor.holds(k), floor.words)

    def facts(self) -> Facts:
        starts = {f"k_min_{floor.name}": first_k(floor.holds) for floor in self.floors}
        start = max(starts.values())
        end: float | str = self.ceiling if self.ceiling < math.inf else "unlimited"
        facts: Facts = {"k_max_spread": end, **starts}
        if start > self.ceiling or start == math.inf:
            return facts | {"interval_empty": 1.0, "interval": "empty"}
        span = f"{start:.0f} ≤ k" + ("" if isinstance(end, str) else f" ≤ {end:.0f}")
        return facts | {
            "interval_empty": 0.0,
            "interval": span,
            "interval_start": start,
            "interval_end": end,
        }


def last_k(rate: float) -> float:
    """The largest whole k with k·rate ≤ 1."""
    limit = ROUNDING / rate if rate else math.inf
    return float(math.floor(limit)) if limit < math.inf else limit


def input_margin(problem: Problem, margin: Margins) -> Floor:
    d, tau = problem.world.d, problem.tau
    return Floor(
        "input_margin",
        "the inputs' mean noise is within their margin: 4τ(γ + t/2) < d_μ²/2",
        lambda k: 4 * tau * deviation(d, k, k**-0.25) < margin.d_mu_squared / 2,
    )


def label_margin(problem: Problem, margin: Margins) -> Floor:
    d, tau = problem.world.d, problem.tau

    def holds(k: int) -> bool:
        rival = lower(d, k, tau, k**-0.25) * margin.rival_distance
        target = upper(d, k, tau, k**-0.25) * margin.bias
        return rival - target > tau**2 * margin.u_squared / 2

    return Floor(
        "label_margin",
        "the labels favour the target group: L min|w_β - w*|² - U|w_α - w*|² > τ²u²/2",
        holds,
    )


def eigenvalue(problem: Problem) -> Floor:
    d, tau = problem.world.d, problem.tau
    return Floor(
        "eigenvalue",
        "the largest eigenvalue has concentrated: U < 2(1 + τ²)",
        lambda k: upper(d, k, tau, k**-0.25) < 2 * (1 + tau**2),
    )


def first_k(holds: Callable[[int], bool]) -> float:
    """The least k ≥ 1 for a condition that stays true once it is; inf if there is none."""
    high = 1
    while not holds(high):
        if high > SEARCH_LIMIT:
            return math.inf
        high *= 2
    low = high // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return float(high)
