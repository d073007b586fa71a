"""Appendix J.1's picture of early ascent: group 1's weight at the expected log-odds, for δ → 0.

On the early-ascent prior in one dimension it is exp(k + 2) / (1 + exp(k + 2)).
"""

from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Problem


class WeightApproximation(Bound):
    kind: Literal["weight_approximation"] = "weight_approximation"

    metric = "weight_1"
    title = "Appendix J.1's approximation"
    standing = "estimate"

    def value(self, problem: Problem, k: int) -> float:
        world = problem.world
        logs = (
            problem.log_prior
            - (k + 1) * problem.mu_distances / (2 * world.sigma_x**2)
            - k * problem.mean_square(problem.offsets) / (2 * world.sigma_y**2)
        )
        return float(np.exp(logs[0] - np.logaddexp.reduce(logs)))
