"""For each prompt, a mixture of Gaussians over its real label. Prompts are the last axis."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from dualicl.core.prediction import Distribution, PointPrediction, Quadrature, Slopes
from dualicl.core.records import Array, Floats

#: A divergence is summed on a grid over each component, in its standard deviations.
GRID_STEP, GRID_POINTS = 0.65, 20
#: Of more components than this, a divergence takes a weighted sample for each prompt.
INTEGRATED_COMPONENTS = 8
#: Multiples of these fill the unit square evenly (the R2 sequence).
OFFSET_STEPS = (0.7548776662466927, 0.5698402909980532)


class Components(NamedTuple):
    """Each is (components, prompts). The weights are logarithms, so that far tails stay exact."""

    log_weights: Floats
    means: Floats
    variances: Floats

    def log_density(self, labels: Floats) -> Floats:
        logs = labels - self.means
        logs *= logs
        logs *= -0.5 / self.variances
        logs += self.log_weights - np.log(2 * np.pi * self.variances) / 2
        return log_sum(logs)


class GaussianMixture(Distribution, PointPrediction):
    """Its mean and its components are each worked out when a metric first asks for them."""

    def __init__(
        self,
        mean: Callable[[], Floats],
        components: Callable[[], Components],
        posterior: Any = None,
        slopes: Slopes | None = None,
    ) -> None:
        self._mean, self._components = mean, components
        self.posterior, self.slopes = posterior, slopes

    @classmethod
    def of(cls, components: Components) -> Self:
        mean = (np.exp(components.log_weights) * components.means).sum(axis=0)
        return cls(lambda: mean, lambda: components)

    @cached_property
    def labels(self) -> Floats:  # type: ignore[override]
        return self._mean()

    @cached_property
    def components(self) -> Components:
        return self._components()

    @property
    def variance(self) -> Floats:
        log_weights, means, variances = self.components
        return (np.exp(log_weights) * (variances + (means - self.mean) ** 2)).sum(axis=0)

    def log_prob(self, labels: Array) -> Floats:
        return self.components.log_density(labels)

    def coverage(self, labels: Array, levels: Floats) -> Array:
        """By the central interval."""
        from scipy.special import ndtr

        log_weights, means, variances = self.components
        below = (np.exp(log_weights) * ndtr((labels - means) / np.sqrt(variances))).sum(axis=0)
        return np.abs(2 * below - 1) <= levels[:, None]

    def quadrature(self, nodes: int) -> Quadrature:
        places, weights = np.polynomial.hermite_e.hermegauss(nodes)
        return _spread_over(self.components, places[:, None], weights[:, None] / weights.sum())

    def divergence(self, other: Distribution, first: int = 0) -> Floats:
        """Each prompt shifts the grid, so a peak between its points adds noise and no bias."""
        shifts, offsets = np.outer(OFFSET_STEPS, first + 1 + np.arange(len(self.mean))) % 1
        places = GRID_STEP * (np.arange(GRID_POINTS)[:, None] - GRID_POINTS / 2 + shifts)
        shares = GRID_STEP * np.exp(-(places**2) / 2) / (2 * np.pi) ** 0.5
        labels, weights = _spread_over(_thinned(self.components, offsets), places, shares)
        ratios = np.array([self.log_prob(label) - other.log_prob(label) for label in labels])
        return np.einsum("np,np->p", weights, ratios)

    def first(self, prompts: int) -> "GaussianMixture":
        return GaussianMixture(
            lambda: self.mean[:prompts],
            lambda: Components(*(c[:, :prompts] for c in self.components)),
        )


def log_sum(logs: Floats) -> Floats:
    """log Σ exp over the first axis."""
    largest = logs.max(axis=0)
    return largest + np.log(np.exp(logs - largest).sum(axis=0))


def normalised(logs: Floats) -> Floats:
    """Log-weights whose exponentials sum to 1 over the first axis."""
    logs = logs - logs.max(axis=0)
    return logs - log_sum(logs)


def _spread_over(components: Components, places: Floats, shares: Floats) -> Quadrature:
    """From a rule for the standard normal, of shape (nodes, prompts) or (nodes, 1)."""
    log_weights, means, variances = components
    parts = means + places[:, None] * np.sqrt(variances), shares[:, None] * np.exp(log_weights)
    return Quadrature(*(part.reshape(-1, means.shape[1]) for part in parts))


def _thinned(components: Components, offsets: Floats) -> Components:
    """Systematic sampling, from each prompt's offset between 0 and 1."""
    count = len(components.means)
    if count <= INTEGRATED_COMPONENTS:
        return components
    edges = np.exp(components.log_weights).cumsum(axis=0)[:-1] * INTEGRATED_COMPONENTS
    chosen = np.array([(edges <= i + offsets).sum(axis=0) for i in range(INTEGRATED_COMPONENTS)])
    means, variances = (np.take_along_axis(part, chosen, axis=0) for part in components[1:])
    return Components(np.full(means.shape, -np.log(INTEGRATED_COMPONENTS)), means, variances)
