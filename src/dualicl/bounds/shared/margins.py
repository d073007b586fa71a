"""Assumption 4, and the constants and interval of k that Theorem 6.1 and Lemma 6.2 build on it.

The "particular interval" is the intersection of the conditions of Appendix M.1.5. They have Lemma
K.1's corrected limits. With the printed ones, the bounds are false.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dualicl.bounds.base import Facts, Problem, require, require_unit_norm, squared_norms
from dualicl.bounds.shared.concentration import deviation, lower, upper

#: A smaller margin is a tie that rounding has broken.
MIN_MARGIN = 1e-12
#: δ is the square of a square root, so 1/δ may fall just short of a whole number.
ROUNDING = 1 + 1e-12
SEARCH_LIMIT = 10**100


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


class Margins:
    """How much nearer the task is to the target group α than to any rival β."""

    def __init__(self, problem: Problem) -> None:
        mu, w, target = problem.mu_distances, problem.w_distances, problem.target
        self.d, self.tau = problem.world.d, problem.tau
        self.d_mu_squared = float(np.delete(mu, target).min() - mu[target])
        self.rival_distance = float(np.delete(w, target).min())  # min |w_β - w*|²
        self.bias = float(w[target])  # |w_α - w*|²
        self.d_w_squared = self.rival_distance - self.bias
        self.u_squared = self.rival_distance - (1 + self.tau**-2) * self.bias
        self.log_r = float(np.ptp(problem.log_prior))  # of the largest ratio of prior weights

    def input_floor(self) -> Floor:
        return Floor(
            "input_margin",
            "the inputs' mean noise is within their margin: 4τ(γ + t/2) < d_μ²/2",
            lambda k: 4 * self.tau * deviation(self.d, k, k**-0.25) < self.d_mu_squared / 2,
        )

    def label_floor(self) -> Floor:
        def holds(k: int) -> bool:
            rival = lower(self.d, k, self.tau, k**-0.25) * self.rival_distance
            target = upper(self.d, k, self.tau, k**-0.25) * self.bias
            return rival - target > self.tau**2 * self.u_squared / 2

        return Floor(
            "label_margin",
            "the labels favour the target group: L min|w_β - w*|² - U|w_α - w*|² > τ²u²/2",
            holds,
        )

    def eigenvalue_floor(self) -> Floor:
        return Floor(
            "eigenvalue",
            "the largest eigenvalue has concentrated: U < 2(1 + τ²)",
            lambda k: upper(self.d, k, self.tau, k**-0.25) < 2 * (1 + self.tau**2),
        )


def require_input_margin(problem: Problem) -> None:
    """What Theorem 6.1 and Lemma 6.2 both assume."""
    problem.require_target()
    problem.require_clean_labels()
    problem.require_isotropic_inputs()
    require(problem.world.groups > 1, "the world has at least two groups")
    require(problem.prior.min() > 0, "every group has a positive weight")
    require_unit_norm(problem.mu, "every group's mu")
    require_unit_norm(problem.w, "every group's w")
    require_unit_norm(problem.task_mu, "the task's mu")
    require(
        Margins(problem).d_mu_squared > MIN_MARGIN,
        "the task's mu is nearest to the target group's (d_μ² > 0)",
    )


def require_all_margins(problem: Problem) -> None:
    require_input_margin(problem)
    require_unit_norm(problem.task_w, "the task's w")
    margin = Margins(problem)
    require(
        margin.d_w_squared > MIN_MARGIN, "the task's w is nearest to the target group's (d_w² > 0)"
    )
    require(
        margin.u_squared > MIN_MARGIN,
        "|w_β - w*|² exceeds (1 + 1/τ²)|w_α - w*|² for every other group β (u² > 0)",
    )


def log_c0(problem: Problem, k: int) -> float:
    """The log of the paper's C_{k=0}, the query's share of the odds, for the worst rival."""
    world, target, tau = problem.world, problem.target, problem.tau
    width = 2 * (world.sigma_x**2 + (k + 1) * world.sigma_mu**2)
    tilt = 4 * tau**2 * squared_norms(problem.mu - problem.mu[target]) / width**2
    lead = problem.mu_distances - problem.mu_distances[target]
    logs = np.log(problem.input_energy + tau**2 * tilt) + tilt / 2 - lead / width
    return math.log(2) + float(np.delete(logs, target).max())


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
