"""The exact posterior of the linear-mixture world (docs/mathematics.md).

With A = (I + δ_w G)⁻¹, everything follows from A G w_m and A h. No formula divides by sigma_w
or sigma_mu, so a finite pool of tasks, where they are zero, is no special case.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dualicl.core.blocks import Prompts
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, packed_index, packed_size
from dualicl.inference.base import TwoModes
from dualicl.inference.shared.solve import solve_shifted
from dualicl.worlds.linear_mixture import LinearMixture

#: Rounding in G is magnified by δ_w; at this ratio about six digits are left for k < d.
MAX_SIGNAL_TO_NOISE = 1e5
#: A larger pool is summed this many groups at a time, so that its weights are never held whole.
POOL_CHUNK = 256
#: Too small to matter, yet clear of subnormal numbers, on which arithmetic is slow.
LOWEST_LOG_WEIGHT = -200.0


def check(world: LinearMixture) -> None:
    if world.sigma_w > MAX_SIGNAL_TO_NOISE * world.sigma_y:
        raise ValueError(
            f"sigma_w / sigma_y is past the limit of {MAX_SIGNAL_TO_NOISE:g}, "
            "beyond which the posterior loses its accuracy"
        )


def predictor(world: LinearMixture, seed: int) -> Callable[[Prompts], Iterator[Prediction]]:
    return Engine(world).predict


def posteriors(world: LinearMixture) -> Callable[[Prompts], Iterator["Posterior"]]:
    engine = Engine(world)
    return lambda prompts: map(engine.posterior, prompts.statistics())


class Engine:
    """The parts of the posterior that depend on the world alone."""

    def __init__(self, world: LinearMixture) -> None:
        check(world)
        self.world = world
        self.mu, self.w = world.centres
        self.prior = world.shares[:, None]
        with np.errstate(divide="ignore"):
            self.log_prior = np.log(self.prior)
        self.half_mu_squared = (self.mu**2).sum(axis=1, keepdims=True) / 2

        # w = coordinates @ basis, so that min(groups, d) + 1 solves serve every group.
        groups, d = self.w.shape
        self.basis_is_w = groups < d
        self.coordinates = np.eye(groups) if self.basis_is_w else self.w
        if self.basis_is_w:
            selectors = np.zeros((d, d, packed_size(d)))
            np.put_along_axis(selectors, packed_index(d)[..., None], 1.0, axis=2)
            self.gram_to_basis = self.w @ selectors

    def evidence_map(self, groups: slice) -> Floats:
        """The label evidence w'(2Ah - AGw) / 2σ_y² is linear in the solved columns."""
        w, coordinates = self.w[groups], self.coordinates[groups]
        columns = np.column_stack([-coordinates / 2, np.ones(len(w))]) / self.world.sigma_y**2
        return (w[:, :, None] * columns[:, None, :]).reshape(len(w), -1)

    @cached_property
    def solved_to_evidence(self) -> Floats:
        return self.evidence_map(slice(None))

    def posterior(self, statistics: Statistics) -> "Posterior":
        d, prompts = statistics.query.shape
        right = np.empty((d, self.coordinates.shape[1] + 1, prompts))
        if self.basis_is_w:
            np.matmul(self.gram_to_basis, statistics.gram, out=right[:, :-1])
        else:
            for i, row in enumerate(packed_index(d)):
                np.take(statistics.gram, row, axis=0, out=right[i, :-1], mode="clip")
        right[:, -1] = statistics.xy
        solved = solve_shifted(statistics.gram, self.world.delta_w, right)
        is_large_pool = self.world.pool and self.world.groups > POOL_CHUNK
        return (LargePoolPosterior if is_large_pool else Posterior)(self, statistics, solved)

    def predict(self, prompts: Prompts) -> Iterator[Prediction]:
        for statistics in prompts.statistics():
            posterior = self.posterior(statistics)
            yield PointPrediction(posterior.prediction, posterior)


@dataclass
class Posterior(TwoModes):
    """The posterior of a block of prompts, computed as it is asked for. Prompts come last."""

    engine: Engine
    statistics: Statistics
    solved: Floats  # (d, basis + 1, prompts): A G b for each basis vector b, then A h

    def input_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the inputs, up to a constant per prompt."""
        engine, n = self.engine, self.statistics.k + 1
        evidence = engine.mu @ self.statistics.x_sum
        evidence -= n * engine.half_mu_squared
        evidence *= 1 / (engine.world.sigma_x**2 + n * engine.world.sigma_mu**2)
        return evidence

    def label_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the labels, up to a constant per prompt."""
        return self.engine.solved_to_evidence @ self.solved.reshape(-1, self.solved.shape[-1])

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        """(groups, prompts): re-weighting."""
        weights = self.input_evidence()
        weights += self.label_evidence()
        weights += self.engine.log_prior
        weights -= weights.max(axis=0)
        np.exp(weights, out=weights)
        weights *= 1 / weights.sum(axis=0)
        return weights

    def _shifted_average(self, weights: Floats) -> Floats:
        """(d, prompts): Σ_m weights_m ŵ_m, for (groups, prompts) weights that sum to 1."""
        average = self.engine.w.T @ weights
        return self._shift(average, weights if self.engine.basis_is_w else average)

    def _shift(self, average: Floats, coordinates: Floats) -> Floats:
        """Where the examples move a (d, prompts) average of centres, given also in the basis."""
        shift = np.einsum("icp,cp->ip", self.solved[:, :-1], coordinates)
        shift -= self.solved[:, -1]
        shift *= self.engine.world.delta_w
        return np.subtract(average, shift, out=shift)

    @cached_property
    def w_mean(self) -> Floats:
        """(d, prompts): the posterior mean of w."""
        return self._shifted_average(self.weights)

    @property
    def w_reweighted(self) -> Floats:
        """(d, prompts): the mean of w if the centres stayed where the prior has them."""
        return self.engine.w.T @ self.weights

    @property
    def w_shifted(self) -> Floats:
        """(d, prompts): the mean of w if the weights stayed as the prior has them."""
        return self._shifted_average(np.repeat(self.engine.prior, self.solved.shape[-1], axis=1))

    @cached_property
    def w_means(self) -> Floats:
        """(groups, d, prompts): shifting."""
        engine = self.engine
        pulled = (engine.coordinates @ self.solved[:, :-1]).transpose(1, 0, 2)
        return engine.w[..., None] + engine.world.delta_w * (self.solved[:, -1] - pulled)

    @property
    def mu_means(self) -> Floats:
        """(groups, d, prompts)."""
        delta = self.engine.world.delta_mu
        total = self.engine.mu[..., None] + delta * self.statistics.x_sum
        return total / (1 + (self.statistics.k + 1) * delta)

    def at_query(self, w: Floats) -> Floats:
        return np.einsum("ip,ip->p", self.statistics.query, w)

    @property
    def prediction(self) -> Floats:
        return self.at_query(self.w_mean)

    def reweighting_only(self) -> Prediction:
        return PointPrediction(self.at_query(self.w_reweighted))

    def shifting_only(self) -> Prediction:
        return PointPrediction(self.at_query(self.w_shifted))


class LargePoolPosterior(Posterior):
    """A pool's groups have equal weights and one mu, so only the labels tell them apart."""

    @cached_property
    def w_reweighted(self) -> Floats:
        engine, solved = self.engine, self.solved.reshape(-1, self.solved.shape[-1])
        # Running sums of weights, and of weighted centres, relative to the best evidence so far.
        best, total = np.full(solved.shape[1], -np.inf), np.zeros(solved.shape[1])
        weighted = np.zeros_like(self.statistics.query)
        for start in range(0, len(engine.w), POOL_CHUNK):
            groups = slice(start, start + POOL_CHUNK)
            weights = engine.evidence_map(groups) @ solved
            before, best = best, np.maximum(best, weights.max(axis=0))
            weights -= best
            np.exp(np.maximum(weights, LOWEST_LOG_WEIGHT, out=weights), out=weights)
            kept = np.exp(before - best)
            total = kept * total + weights.sum(axis=0)
            weighted = kept * weighted + engine.w[groups].T @ weights
        return weighted / total

    @cached_property
    def w_mean(self) -> Floats:
        return self._shift(self.w_reweighted, self.w_reweighted)

    @property
    def w_shifted(self) -> Floats:
        average = np.broadcast_to(self.engine.w.mean(axis=0)[:, None], self.statistics.query.shape)
        return self._shift(average, average)
