"""The spectra that set the rate of learning: of δ_w G / k and of I + δ_w G, largest first."""

from typing import Any, Literal

from dualicl.inference.shared.gram import scaled_spectrum
from dualicl.inference.shared.isotropic_posterior import Posterior
from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import OfPosterior


class Eigenvalues(OfPosterior):
    """Gives ``gram_eigenvalue_<j>`` and ``precision_eigenvalue_<j>``, where G = Σ xx'."""

    kind: Literal["eigenvalues"] = "eigenvalues"
    reads = Posterior
    needs = "bayes on an isotropic linear_mixture"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("gram_eigenvalue", world.d) + numbered("precision_eigenvalue", world.d)

    def measure(self, scored: MetricInput) -> Samples:
        posterior = scored.prediction.posterior
        scaled = scaled_spectrum(posterior.statistics, posterior.engine.world.delta_w).T
        if scored.k:
            yield from each_row("gram_eigenvalue", scaled / scored.k)
        yield from each_row("precision_eigenvalue", 1 + scaled)
