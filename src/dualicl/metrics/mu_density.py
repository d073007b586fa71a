"""The posterior density of mu's first coordinate after k examples, before the query is seen.

With labels that say nothing (equal w, sigma_w = 0) this is the paper's toy model, Appendix O.
"""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.spec import BadKeyError, Count, Number
from dualicl.inference.shared.isotropic_posterior import Posterior
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_posterior import OfPosterior


class MuDensity(OfPosterior):
    """Gives ``mu_density_at_<place>`` at each place of an even grid."""

    kind: Literal["mu_density"] = "mu_density"
    reads = Posterior
    needs = "bayes on an isotropic linear_mixture"
    #: The grid's first place.
    start: Number = -3.0
    #: The grid's last place, which must be above `start`.
    to: Number = 3.0
    #: How many places the grid has.
    points: Count = Field(121, le=1001)

    @model_validator(mode="after")
    def _check_spread(self, info: Any) -> Self:
        if self.start >= self.to:
            raise BadKeyError("to", "must be above start")
        if info.context and getattr(info.context.world, "sigma_mu", 0) == 0:
            raise ValueError("mu has a density only if sigma_mu is above 0")
        return self

    def _grid(self) -> dict[str, float]:
        grid = np.linspace(self.start, self.to, self.points).round(12) + 0.0
        return {f"mu_density_at_{place:.6g}": place for place in grid.tolist()}

    def names(self, world: Any) -> tuple[str, ...]:
        return tuple(self._grid())

    def measure(self, scored: MetricInput) -> Samples:
        engine, seen = scored.prediction.posterior.engine, scored.prediction.posterior.statistics
        before = engine.posterior(seen.without_query())
        means = before.mu_means[:, 0]
        variance = engine.world.sigma_mu**2 / (1 + scored.k * engine.world.delta_mu)
        for name, place in self._grid().items():
            bumps = np.exp(-((place - means) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
            yield name, (before.weights * bumps).sum(axis=0)
