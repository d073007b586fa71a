"""Theorem 6.1 on its interval of k, as Appendix M.1 derives it (docs/bounds.md)."""

import math
from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem
from dualicl.bounds.shared.margins import Interval, Margins, last_k, log_c0, require_all_margins


class Theorem61(Bound):
    kind: Literal["theorem_6_1"] = "theorem_6_1"

    metric = "retrieval_risk"
    title = "Theorem 6.1"

    def check(self, problem: Problem) -> None:
        require_all_margins(problem)

    def value(self, problem: Problem, k: int) -> float:
        margin, energy = Margins(problem), problem.input_energy
        _interval(problem, margin).require_within(k)
        wrong_group = math.exp(_log_c3(problem, margin, k) - k * _rate(problem, margin))
        atypical_inputs = 48 * energy * math.exp(-(k**0.5) / 8)
        shift = min(1, 2 * k * problem.world.delta_w * (1 + problem.tau**2))
        return wrong_group + atypical_inputs + margin.bias * energy * shift**2

    def facts(self, problem: Problem) -> Facts:
        """C0 and C3 drift with k; these are their values at k = 0."""
        margin = Margins(problem)
        return {
            "d_mu_squared": margin.d_mu_squared,
            "d_w_squared": margin.d_w_squared,
            "u_squared": margin.u_squared,
            "r": np.exp(margin.log_r),
            "C0": np.exp(log_c0(problem, 0)),
            "C3": np.exp(_log_c3(problem, margin, 0)),
            "C4": 48 * problem.input_energy,
            "rate": _rate(problem, margin),
            **_interval(problem, margin).facts(),
        }


def _log_c3(problem: Problem, margin: Margins, k: int) -> float:
    return math.log(16 * (problem.world.groups - 1)) + margin.log_r + log_c0(problem, k)


def _rate(problem: Problem, margin: Margins) -> float:
    from_inputs = margin.d_mu_squared / problem.world.sigma_x**2
    from_labels = margin.u_squared * (problem.tau / problem.world.sigma_y) ** 2
    return (from_inputs + from_labels) / 8


def _interval(problem: Problem, margin: Margins) -> Interval:
    world = problem.world
    return Interval(
        min(last_k(world.delta_mu) - 1, last_k(world.delta_w * problem.tau**2)),
        "the prompt has at most min(1/δ_μ - 1, 1/(δ_w τ²)) examples",
        [margin.input_floor(), margin.label_floor(), margin.eigenvalue_floor()],
    )
