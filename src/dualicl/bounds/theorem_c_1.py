"""Theorem C.1 at finite k: risk ≤ 4(1 + dτ²) min_t [(1 + kδ_w L)⁻² + exp(-kt²/8)]."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, require_unit_norm
from dualicl.bounds.shared.concentration import lower, printed_lower
from dualicl.bounds.shared.margins import first_k
from dualicl.core.records import Floats

#: Past this value of t√k, exp(-kt²/8) underflows.
MAX_SCALED_T = 76.0
GRID = np.linspace(0, 1, 129)
REFINEMENTS = 3


class TheoremC1(Bound):
    kind: Literal["theorem_c_1"] = "theorem_c_1"

    metric = "risk"
    title = "Theorem C.1"

    def check(self, problem: Problem) -> None:
        problem.require_clean_labels()
        problem.require_isotropic_inputs()
        require_unit_norm(problem.w, "every group's w")
        require_unit_norm(problem.task_mu, "the task's mu")
        require_unit_norm(problem.task_w, "the task's w")

    def value(self, problem: Problem, k: int) -> float:
        return 4 * problem.input_energy * _share_of_trivial(problem, k)

    def facts(self, problem: Problem) -> Facts:
        d, tau, delta = problem.world.d, problem.tau, problem.world.delta_w
        trivial = 4 * problem.input_energy
        if delta == 0:
            return {"trivial_bound": trivial}
        return {
            "trivial_bound": trivial,
            "constant": trivial / np.float64(tau**2 * delta) ** 2,
            "beats_trivial_from": first_k(lambda k: _share_of_trivial(problem, k) < 1),
            "printed_L_positive_from": first_k(lambda k: printed_lower(d, k, tau, 0.0) > 0),
            "printed_beats_trivial_from": first_k(
                lambda k: _share_of_trivial(problem, k, printed=True) < 1
            ),
        }


def _share_of_trivial(problem: Problem, k: int, *, printed: bool = False) -> float:
    """The bracket at its best t. It tends to 1 as t grows, so it is never more."""
    d, tau, delta = problem.world.d, problem.tau, problem.world.delta_w
    if k <= d:
        return 1.0
    limit, tails = (printed_lower, 3) if printed else (lower, 1)

    def bracket(t: Floats) -> Floats:
        growth = k * delta * np.maximum(0, limit(d, k, tau, t))
        return (1 + growth) ** -2.0 + tails * np.exp(-(k / 8) * t**2)

    return min(least(bracket, 0, min(2, MAX_SCALED_T / k**0.5)), 1.0)


def least(function: Callable[[Floats], Floats], low: float, high: float) -> float:
    """The least value on a grid that closes in on its best point. It is always attained."""
    for _ in range(REFINEMENTS):
        points = low + (high - low) * GRID
        values = function(points)
        best = int(values.argmin())
        low, high = points[max(best - 1, 0)], points[min(best + 1, len(GRID) - 1)]
    return float(values[best])
