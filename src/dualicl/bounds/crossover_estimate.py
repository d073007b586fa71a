"""Estimates the k at which shifting starts to move the prediction more than re-weighting.

With A = (I + kδ_w S)⁻¹ and α the retrieved group, it solves
|A(w_α - Σ π_m w_m)|_S = |(I - A)(w* - w_α)|_S. The left side falls with k and the right rises.
"""

from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, require
from dualicl.bounds.theorem_5_2 import retrieved_group

LOG_RANGE = 300.0
BISECTIONS = 60


class CrossoverEstimate(Bound):
    kind: Literal["crossover_estimate"] = "crossover_estimate"

    metric = None
    title = "Crossover estimate"
    standing = "estimate"

    def check(self, problem: Problem) -> None:
        problem.require_clean_labels()
        problem.require_w_spread()
        to_learn = problem.mean_square(problem.offsets[retrieved_group(problem)])
        require(
            to_learn > 1e-24 * problem.mean_square(problem.task_w),
            "the task's labels differ from those of the retrieved group",
        )

    def facts(self, problem: Problem) -> Facts:
        group = retrieved_group(problem)
        scaled = _scaled_crossover(problem, group)
        return {
            "group": float(group + 1),
            "crossover": scaled / problem.world.delta_w,
            "crossover_times_delta": scaled,
        }


def _scaled_crossover(problem: Problem, group: int) -> float:
    """The root in kδ_w, by bisection on its logarithm."""
    eigenvalues, directions = problem.spectrum
    retrieved = eigenvalues * ((problem.w[group] - problem.prior @ problem.w) @ directions) ** 2
    learned = eigenvalues * (problem.offsets[group] @ directions) ** 2
    if not retrieved.any():
        return 0.0
    low, high = -LOG_RANGE, LOG_RANGE
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        pull = np.exp(middle) * eigenvalues
        retrieving = retrieved @ (1 + pull) ** -2.0 > learned @ (pull / (1 + pull)) ** 2
        low, high = (middle, high) if retrieving else (low, middle)
    return float(np.exp(high))
