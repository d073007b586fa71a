"""Theorem 6.1 as k grows: |w_α - w*|²(1 + dτ²) + (C1/k) exp(C2/√k), without its O(k⁻²)."""

import math
from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, require
from dualicl.bounds.shared.margins import Margins, require_all_margins


class Theorem61Asymptotic(Bound):
    kind: Literal["theorem_6_1_asymptotic"] = "theorem_6_1_asymptotic"

    metric = "retrieval_risk"
    title = "Theorem 6.1, asymptotic form"
    standing = "asymptotic"

    def check(self, problem: Problem) -> None:
        require_all_margins(problem)
        problem.require_spreads()

    def value(self, problem: Problem, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        limit, log_c1, c2 = _constants(problem)
        log_term = log_c1 - math.log(k) + c2 / k**0.5
        # Before then the expansion has not set in, and the term can be as large as exp(C2).
        require(
            log_term < math.log(16 * problem.input_energy),
            "the term in C1 is below the trivial bound 16(1 + dτ²)",
        )
        return limit + math.exp(log_term)

    def facts(self, problem: Problem) -> Facts:
        limit, log_c1, c2 = _constants(problem)
        return {"C1": np.exp(log_c1), "log_C1": log_c1, "C2": c2, "limit": limit}


def _constants(problem: Problem) -> tuple[float, float, float]:
    """The limit, log C1 and C2."""
    world, margin, energy = problem.world, Margins(problem), problem.input_energy
    c0 = 2 * energy  # its limit: the rest belongs to the dropped term
    log_c1 = (
        math.log(8 * (world.groups - 1) * c0)
        + margin.log_r
        - margin.d_mu_squared / (2 * world.sigma_mu**2)
        - margin.d_w_squared / (2 * world.sigma_w**2)
        - 2 * (math.log(world.sigma_w) - math.log(world.sigma_y) + math.log(problem.tau))
    )
    return margin.bias * energy, log_c1, 2 * problem.tau * world.d**0.5 / world.sigma_mu**2
