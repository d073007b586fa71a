"""The formulas of the linear mixture's posterior, in floats or in decimals (docs/mathematics.md).

With A = (I + δ_w G)⁻¹, everything follows from A G w_m and A h. No formula divides by sigma_w
or sigma_mu, so a finite pool of tasks, where they are zero, is no special case.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dualicl.core.exact import Indices, decimals
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics, packed_index, packed_size
from dualicl.inference.base import TwoModes
from dualicl.inference.shared.rounding import EPSILON
from dualicl.inference.shared.solve import solve_shifted
from dualicl.worlds.linear_mixture import LinearMixture

#: A larger pool is summed this many groups at a time, so that its weights are never held whole.
POOL_CHUNK = 256
#: Too small to matter, yet clear of subnormal numbers, on which arithmetic is slow.
LOWEST_LOG_WEIGHT = -200.0
#: A group this far behind the best adds nothing to a float, even in the largest pool.
OUT_OF_CONTENTION = 60.0


class Terms:
    """The parts of the posterior that depend on the world alone, each made when first needed."""

    #: Turns floats into the numbers that the formulas run on.
    numbers: Callable[[Array], Array] = staticmethod(lambda floats: floats)

    def __init__(self, world: LinearMixture, centres: tuple[Floats, Floats]) -> None:
        self.world, self.centres = world, centres
        self.sigma_mu, self.sigma_w, self.sigma_x, self.sigma_y = map(
            self.numbers, (world.sigma_mu, world.sigma_w, world.sigma_x, world.sigma_y)
        )
        self.delta_w = (self.sigma_w / self.sigma_y) ** 2
        # w = coordinates @ basis, so that min(groups, d) + 1 solves serve every group.
        self.basis_is_w = world.groups < world.d
        self.is_large_pool = bool(world.pool) and world.groups > POOL_CHUNK

    @cached_property
    def mu(self) -> Array:
        return self.numbers(self.centres[0])

    @cached_property
    def w(self) -> Array:
        return self.numbers(self.centres[1])

    @cached_property
    def prior(self) -> Array:
        prior = self.numbers(self.world.shares[:, None])
        return prior / prior.sum()

    @cached_property
    def log_prior(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.numbers(np.log(self.world.shares[:, None]))

    @cached_property
    def half_mu_squared(self) -> Array:
        return (self.mu**2).sum(axis=1, keepdims=True) / 2

    def coordinates(self, w: Array) -> Array:
        return self.numbers(np.eye(len(w))) if self.basis_is_w else w

    def evidence_map(self, groups: slice | Indices) -> Array:
        """The label evidence w'(2Ah - AGw) / 2σ_y² is linear in the solved columns."""
        w = self.numbers(self.centres[1][groups])
        ones = np.ones(len(w), dtype=w.dtype)
        columns = np.column_stack([-self.coordinates(w) / 2, ones]) / self.sigma_y**2
        return (w[:, :, None] * columns[:, None, :]).reshape(len(w), -1)

    @cached_property
    def solved_to_evidence(self) -> Array:
        return self.evidence_map(slice(None))

    @cached_property
    def _gram_to_basis(self) -> Floats:
        d = self.world.d
        selectors = np.zeros((d, d, packed_size(d)))
        np.put_along_axis(selectors, packed_index(d)[..., None], 1.0, axis=2)
        return self.w @ selectors

    def gram_on_centres(self, gram: Array, out: Array) -> None:
        np.matmul(self._gram_to_basis, gram, out=out)

    def solve(self, statistics: Statistics) -> Array:
        """(d, basis + 1, prompts): A G b for each basis vector b, then A h."""
        d, prompts = statistics.query.shape
        right = np.empty((d, min(self.world.groups, d) + 1, prompts), dtype=statistics.xy.dtype)
        if self.basis_is_w:
            self.gram_on_centres(statistics.gram, right[:, :-1])
        else:
            for i, row in enumerate(packed_index(d)):
                np.take(statistics.gram, row, axis=0, out=right[i, :-1], mode="clip")
        right[:, -1] = statistics.xy
        return solve_shifted(statistics.gram, self.delta_w, right)


class DecimalTerms(Terms):
    numbers = staticmethod(decimals)

    def gram_on_centres(self, gram: Array, out: Array) -> None:
        """Products with zeros, which BLAS gets through quickly, would be slow here."""
        np.matmul(self.w, gram[packed_index(self.world.d)], out=out)


@dataclass
class Posterior(TwoModes):
    """The posterior of a block of prompts, computed as it is asked for. Prompts come last."""

    engine: Terms
    statistics: Statistics
    solved: Floats

    def _input_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the inputs, up to a constant per prompt."""
        engine, n = self.engine, self.statistics.k + 1
        evidence = engine.mu @ self.statistics.x_sum
        evidence -= n * engine.half_mu_squared
        evidence *= 1 / (engine.sigma_x**2 + n * engine.sigma_mu**2)
        return evidence

    def _label_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the labels, up to a constant per prompt."""
        return self.engine.solved_to_evidence @ self.solved.reshape(-1, self.solved.shape[-1])

    def _log_weights(self) -> Floats:
        logs = self._input_evidence()
        logs += self._label_evidence()
        logs += self.engine.log_prior
        return logs

    def log_weight_chunks(self) -> Iterator[Floats]:
        yield self._log_weights()

    def odds(self, group: int) -> Floats:
        """(2, groups, prompts): the inputs' and the labels' log-odds of `group` against each."""
        evidence = np.stack([self._input_evidence(), self._label_evidence()])
        return evidence[:, group, None] - evidence

    def _softmax(self, logs: Floats) -> Floats:
        logs -= logs.max(axis=0)
        floats = logs.astype(float, copy=False)
        weights = self.engine.numbers(np.exp(floats, out=floats))
        weights *= 1 / weights.sum(axis=0)
        return weights

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        """(groups, prompts): re-weighting."""
        return self._softmax(self._log_weights())

    def _shifted_average(self, weights: Floats) -> Floats:
        """(d, prompts): Σ_m weights_m ŵ_m, for (groups, prompts) weights that sum to 1."""
        average = self.engine.w.T @ weights
        return self._shift(average, weights if self.engine.basis_is_w else average)

    def _shift(self, average: Floats, coordinates: Floats) -> Floats:
        """Where the examples move a (d, prompts) average of centres, given also in the basis."""
        shift = np.einsum("icp,cp->ip", self.solved[:, :-1], coordinates)
        shift -= self.solved[:, -1]
        shift *= self.engine.delta_w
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
        pulled = (engine.coordinates(engine.w) @ self.solved[:, :-1]).transpose(1, 0, 2)
        return engine.w[..., None] + engine.delta_w * (self.solved[:, -1] - pulled)

    @property
    def mu_means(self) -> Floats:
        """(groups, d, prompts)."""
        delta = (self.engine.sigma_mu / self.engine.sigma_x) ** 2
        total = self.engine.mu[..., None] + delta * self.statistics.x_sum
        return total / (1 + (self.statistics.k + 1) * delta)

    def _at_query(self, w: Floats) -> Floats:
        return np.einsum("ip,ip->p", self.statistics.query, w)

    @property
    def prediction(self) -> Floats:
        return self._at_query(self.w_mean)

    def reweighted_for(self, query: Floats) -> "Posterior":
        """With the weights that these queries would give. The solve serves again."""
        if self.engine.world.pool:  # its groups have one mu
            return self
        return type(self)(self.engine, self.statistics.with_query(query), self.solved)

    def slopes(self, query: Floats) -> Floats:
        return self.reweighted_for(query).w_mean

    def reweighting_only(self) -> Prediction:
        labels = self._at_query(self.w_reweighted)
        return PointPrediction(labels, slopes=lambda query: self.reweighted_for(query).w_reweighted)

    def shifting_only(self) -> Prediction:
        w = self.w_shifted
        return PointPrediction(self._at_query(w), slopes=lambda _: w)


class LargePoolPosterior(Posterior):
    """A pool's groups have equal weights and one mu, so only the labels tell them apart."""

    def log_weight_chunks(self) -> Iterator[Floats]:
        solved = self.solved.reshape(-1, self.solved.shape[-1])
        for start in range(0, self.engine.world.groups, POOL_CHUNK):
            yield self.engine.evidence_map(slice(start, start + POOL_CHUNK)) @ solved

    @cached_property
    def w_reweighted(self) -> Floats:
        # Running sums of weights, and of weighted centres, relative to the best evidence so far.
        prompts = self.solved.shape[-1]
        best, total = np.full(prompts, -np.inf), np.zeros(prompts)
        weighted = np.zeros_like(self.statistics.query)
        for chunk, weights in enumerate(self.log_weight_chunks()):
            before, best = best, np.maximum(best, weights.max(axis=0))
            weights -= best
            np.exp(np.maximum(weights, LOWEST_LOG_WEIGHT, out=weights), out=weights)
            kept = np.exp(before - best)
            total = kept * total + weights.sum(axis=0)
            centres = self.engine.w[chunk * POOL_CHUNK :][:POOL_CHUNK]
            weighted = kept * weighted + centres.T @ weights
        return weighted / total

    @cached_property
    def w_mean(self) -> Floats:
        return self._shift(self.w_reweighted, self.w_reweighted)

    @property
    def w_shifted(self) -> Floats:
        mean = self.engine.numbers(self.engine.centres[1].mean(axis=0))
        average = np.broadcast_to(mean[:, None], self.statistics.query.shape)
        return self._shift(average, average)


class DecimalPoolPosterior(LargePoolPosterior):
    """Floats pick the groups that could be the best, and decimals weigh only those."""

    def _contests(self) -> Iterator[tuple[Indices, Floats]]:
        w, variance = self.engine.centres[1], self.engine.world.sigma_y**2
        largest = np.abs(w).max()
        for solved in self.solved.transpose(2, 0, 1):
            rough = solved.astype(float)
            logs = np.vecdot(w, rough[:, -1] - w @ rough[:, :-1] / 2)
            error = 4 * len(solved) * EPSILON * (1 + largest) ** 2 * np.abs(rough).sum()
            groups = np.flatnonzero(logs >= logs.max() - error - OUT_OF_CONTENTION * variance)
            yield groups, self._softmax(self.engine.evidence_map(groups) @ solved.ravel())

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        weights = np.zeros((self.engine.world.groups, self.solved.shape[-1]))
        for prompt, (groups, shares) in enumerate(self._contests()):
            weights[groups, prompt] = shares
        return weights

    @cached_property
    def w_reweighted(self) -> Floats:
        w = self.engine.centres[1]
        return np.column_stack(
            [shares @ decimals(w[groups]) for groups, shares in self._contests()]
        )
