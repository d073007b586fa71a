"""The exact asymptote of the risk: k² risk → Δq' S⁻¹ Δq / δ_w². It is not a bound."""

from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, per_group, require, squared_norms
from dualicl.core.records import Floats


class LargeKLimit(Bound):
    kind: Literal["large_k_limit"] = "large_k_limit"

    metric = "risk"
    title = "Large-k asymptote"
    standing = "asymptotic"

    def check(self, problem: Problem) -> None:
        problem.require_clean_labels()
        problem.require_spreads()

    def value(self, problem: Problem, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        return _constant(problem) / k**2

    def facts(self, problem: Problem) -> Facts:
        return {"constant": _constant(problem), **per_group("q", limit_weights(problem))}


def _constant(problem: Problem) -> float:
    eigenvalues, _ = problem.spectrum
    return float(((limit_offset(problem) / problem.world.delta_w) ** 2 / eigenvalues).sum())


def limit_weights(problem: Problem) -> Floats:
    """q: the prior's posterior given the task itself, as far as the inputs' span reveals w."""
    world = problem.world
    logs = (
        problem.log_prior
        - problem.mu_distances / (2 * world.sigma_mu**2)
        - squared_norms(problem.offsets @ problem.basis) / (2 * world.sigma_w**2)
    )
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def limit_offset(problem: Problem) -> Floats:
    """Σ_m q_m (w_m - w*), in the eigenvectors of S on the inputs' span."""
    return limit_weights(problem) @ problem.offsets @ problem.spectrum[1]
