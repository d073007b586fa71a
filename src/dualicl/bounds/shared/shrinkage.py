"""What Theorem 5.1 averages, on the whole space or on a subspace."""

from dualicl.bounds.shared.geometry import squared_norms
from dualicl.core.records import Floats
from dualicl.inference.shared.linear_posterior import Posterior
from dualicl.inference.shared.spectrum import scaled_spectrum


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
