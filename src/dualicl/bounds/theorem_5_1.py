"""Theorem 5.1: risk ≤ Σ_m |w_m - w*|² E[p_m |x|² λ_max(A)²], at every k."""

from typing import Literal

from dualicl.bounds.base import Bound, Problem, squared_norms
from dualicl.core.records import Floats
from dualicl.inference.shared.gram import scaled_spectrum
from dualicl.inference.shared.isotropic_posterior import Posterior


class Theorem51(Bound):
    kind: Literal["theorem_5_1"] = "theorem_5_1"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1"

    def check(self, problem: Problem) -> None:
        problem.require_clean_labels()

    def samples(self, problem: Problem, posterior: Posterior) -> Floats:
        return worst_direction_error(posterior, problem.offsets)


def worst_direction_error(
    posterior: Posterior, offsets: Floats, basis: Floats | None = None
) -> Floats:
    """Σ_m p_m |Δ_m|² |x|² λ_max(A)² for each prompt, within the span of `basis` if given."""
    statistics = posterior.statistics
    if basis is not None:
        offsets = offsets @ basis
    error = (squared_norms(offsets) @ posterior.weights) * squared_norms(statistics.query.T)
    if not 0 < offsets.shape[1] <= statistics.k:
        return error  # G is singular, so λ_max(A) = 1
    smallest = scaled_spectrum(statistics, posterior.engine.world.delta_w, basis)[:, -1]
    return error / (1 + smallest) ** 2
