"""A law of real labels: for each prompt, a mixture of Gaussians. Prompts are the last axis."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from dualicl.core.prediction import Distribution, PointPrediction, Quadrature, Slopes
from dualicl.core.records import Array, Floats

#: Of the Gauss-Hermite rule that integrates over each component in a divergence.
DIVERGENCE_NODES = 20
#: Of more components than this, a divergence takes a weighted sample for each prompt.
INTEGRATED_COMPONENTS = 8
GOLDEN_SECTION = (5**0.5 - 1) / 2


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
        return _gauss_hermite(self.components, nodes)

    def divergence(self, other: Distribution) -> Floats:
        labels, weights = _gauss_hermite(_thinned(self.components), DIVERGENCE_NODES)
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


@cache
def _standard_rule(nodes: int) -> tuple[Floats, Floats]:
    places, weights = np.polynomial.hermite_e.hermegauss(nodes)
    return places[:, None, None], (weights / weights.sum())[:, None, None]


def _gauss_hermite(components: Components, nodes: int) -> Quadrature:
    (log_weights, means, variances), (places, weights) = components, _standard_rule(nodes)
    parts = means + places * np.sqrt(variances), weights * np.exp(log_weights)
    return Quadrature(*(part.reshape(-1, means.shape[1]) for part in parts))


def _thinned(components: Components) -> Components:
    """Systematic sampling, from an offset that is spread evenly over the prompts."""
    count, prompts = components.means.shape
    if count <= INTEGRATED_COMPONENTS:
        return components
    offsets = np.arange(1, prompts + 1) * GOLDEN_SECTION % 1
    edges = np.exp(components.log_weights).cumsum(axis=0)[:-1] * INTEGRATED_COMPONENTS
    chosen = np.array([(edges <= i + offsets).sum(axis=0) for i in range(INTEGRATED_COMPONENTS)])
    means, variances = (np.take_along_axis(part, chosen, axis=0) for part in components[1:])
    return Components(np.full(means.shape, -np.log(INTEGRATED_COMPONENTS)), means, variances)
