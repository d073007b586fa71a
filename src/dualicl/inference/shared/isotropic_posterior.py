"""The posterior of an isotropic linear mixture, in floats or in decimals (docs/mathematics.md).

With A = (I + δ_w G)⁻¹, everything follows from A G w_m and A h. No formula divides by sigma_w
or sigma_mu, so a finite pool of tasks, where they are zero, is no special case.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from dualicl.core.exact import Indices, decimals, digits, digits_for
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics, packed_index, packed_size
from dualicl.inference.shared.gram import (
    EPSILON,
    condition,
    exceeds,
    gram_diagonal,
    lengths,
    scaled_inverse,
    solve_shifted,
)
from dualicl.inference.shared.linear_base import (
    TOLERANCE,
    LinearPosterior,
    LinearTerms,
    MixedPrecisionPosterior,
    error_in_weights,
)
from dualicl.worlds.linear_mixture import LinearMixture

#: A larger pool is summed this many groups at a time, so that its weights are never held whole.
POOL_CHUNK = 256
#: Too small to matter, yet clear of subnormal numbers, on which arithmetic is slow.
LOWEST_LOG_WEIGHT = -200.0
#: A group this far behind the best adds nothing to a float, even in the largest pool.
OUT_OF_CONTENTION = 60.0
#: A prediction need not be nearer than this share of the labels' size.
RESOLUTION = 1e-13


class Terms(LinearTerms):
    def __init__(self, world: LinearMixture, centres: tuple[Floats, Floats]) -> None:
        super().__init__(world, centres)
        self.sigma_mu, self.sigma_w, self.sigma_x, self.sigma_y = map(
            self.numbers, (world.sigma_mu, world.sigma_w, world.sigma_x, world.sigma_y)
        )
        self.delta_w = (self.sigma_w / self.sigma_y) ** 2
        # w = coordinates @ basis, so that min(groups, d) + 1 solves serve every group.
        self.basis_is_w = world.groups < world.d
        self.is_large_pool = bool(world.pool) and world.groups > POOL_CHUNK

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


class Posterior(LinearPosterior):
    engine: Terms
    solved: Floats

    def _input_evidence(self) -> Floats:
        engine, n = self.engine, self.statistics.k + 1
        evidence = engine.mu @ self.statistics.x_sum
        evidence -= n * engine.half_mu_squared
        evidence *= 1 / (engine.sigma_x**2 + n * engine.sigma_mu**2)
        return evidence

    def _label_evidence(self) -> Floats:
        return self.engine.solved_to_evidence @ self.solved.reshape(-1, self.solved.shape[-1])

    def _shifted_average(self, weights: Floats) -> Floats:
        average = self.engine.w.T @ weights
        return self._shift(average, weights if self.engine.basis_is_w else average)

    def _shift(self, average: Floats, coordinates: Floats) -> Floats:
        """Where the examples move a (d, prompts) average of centres, given also in the basis."""
        shift = np.einsum("icp,cp->ip", self.solved[:, :-1], coordinates)
        shift -= self.solved[:, -1]
        shift *= self.engine.delta_w
        return np.subtract(average, shift, out=shift)

    @cached_property
    def w_means(self) -> Floats:
        engine = self.engine
        pulled = (engine.coordinates(engine.w) @ self.solved[:, :-1]).transpose(1, 0, 2)
        return engine.w[..., None] + engine.delta_w * (self.solved[:, -1] - pulled)

    @property
    def mu_means(self) -> Floats:
        delta = (self.engine.sigma_mu / self.engine.sigma_x) ** 2
        total = self.engine.mu[..., None] + delta * self.statistics.x_sum
        return total / (1 + (self.statistics.k + 1) * delta)

    def _with_noise(self, shrunk_query: Floats) -> Floats:
        engine = self.engine
        variance = engine.sigma_y**2 + engine.sigma_w**2 * self._at_query(shrunk_query)
        return np.broadcast_to(variance, (engine.world.groups, len(variance)))

    @property
    def prior_variances(self) -> Floats:
        return self._with_noise(self.statistics.query)

    @property
    def variances(self) -> Floats:
        query = self.statistics.query[:, None].copy()
        return self._with_noise(
            solve_shifted(self.statistics.gram, self.engine.delta_w, query)[:, 0]
        )

    def reweighted_for(self, query: Floats) -> Self:
        return self if self.engine.world.pool else super().reweighted_for(query)  # it has one mu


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


class Errors(NamedTuple):
    """Each is (prompts,)."""

    shifting_is_off: NDArray[np.bool_]
    #: Of any group's log-weight.
    evidence: Floats


class Rounding:
    """Finds the prompts whose posterior float64 does not get right.

    Both estimates follow one chain: rounding perturbs the equations by ε·`noise`, and A carries
    that into the shifted centres, the prediction and the groups' evidence.
    """

    def __init__(self, world: LinearMixture, mu: Floats, w: Floats) -> None:
        self.world = world
        #: (d,): the largest size of each coordinate of the centres.
        mu, self.w = (np.maximum(part.max(axis=0), -part.min(axis=0)) for part in (mu, w))
        self.mu_length, self.w_length = np.linalg.norm(mu), np.linalg.norm(self.w)

    def worst_loss(self, statistics: Statistics, solved_xy: Floats, trace: float = np.inf) -> float:
        """A quick bound for a whole block on how many times ε any relative error is.

        `solved_xy` is A h or something larger, and `trace` the largest of A as floats gave it.
        """
        world, delta, d, w = self.world, self.world.delta_w, len(self.w), self.w_length
        gram, labels = statistics.gram.max(), _largest(statistics.yy) ** 0.5
        query, pull = d**0.5 * _largest(statistics.query), d**0.5 * _largest(solved_xy)
        square = 1 + delta * gram
        scale = square**0.5
        reach = scale * min(1, abs(trace) + d**2 * EPSILON * square)  # of D A
        pull += w * d**1.5 * gram / square
        noise = scale * pull + (gram * w + gram**0.5 * labels) / scale
        shifted = delta * reach * noise + w + delta * pull
        k: Array = statistics.k
        fewest, most = (k.min() + 1, k.max() + 1) if np.ndim(k) else (k + 1, k + 1)
        return float(
            scale * reach
            + (shifted and shifted / (w + world.sigma_w))
            + shifted * query / world.sigma_y
            + self._input_loss(most, (d * most * gram) ** 0.5 + query, fewest)
            + w * (d**0.5 * reach * noise + pull) / world.sigma_y**2
        )

    def errors(self, statistics: Statistics) -> Errors:
        """Sharper, for each prompt, at the price of forming A."""
        world, delta, w = self.world, self.world.delta_w, self.w[:, None]
        query, sizes = statistics.query, np.sqrt(gram_diagonal(statistics))
        scales, scaled = scaled_inverse(statistics, delta)
        inverse = scaled / scales[:, None]
        solved_gram = np.einsum("ijp,jcp->icp", inverse, statistics.gram[packed_index(len(w))])
        solved_xy = np.einsum("ijp,jp->ip", inverse, statistics.xy)
        pull = np.abs(solved_xy) + self.w @ np.abs(solved_gram)
        noise = lengths(scales * pull)
        noise += (sizes / scales).max(axis=0) * (lengths(sizes * w) + np.sqrt(statistics.yy))
        centres = w + delta * pull

        towards_query = np.einsum("ijp,jp->ip", scaled, query)
        prediction = delta * lengths(towards_query) * noise + lengths(query * centres)
        variance = world.sigma_y**2 + world.sigma_w**2 * (query * towards_query / scales).sum(
            axis=0
        )
        fitted = np.abs(statistics.xy / np.where(sizes, sizes, 1)).max(axis=0)
        label = fitted / np.sqrt(np.maximum(statistics.k, 1))
        off = exceeds(EPSILON * condition(scales, scaled), TOLERANCE)
        off |= exceeds(EPSILON * prediction, TOLERANCE * np.sqrt(variance) + RESOLUTION * label)
        shifted = delta * lengths(scaled).max(axis=0) * noise
        off |= exceeds(EPSILON * shifted, TOLERANCE * (lengths(centres) + world.sigma_w))

        n = statistics.k + 1
        inputs = self._input_loss(n, np.sqrt(n) * lengths(sizes) + lengths(query), n)
        labels = lengths(self.w @ np.abs(scaled)) * noise + self.w @ pull
        return Errors(off, EPSILON * (inputs + labels / world.sigma_y**2))

    def _input_loss(self, n: Array, x_sum: Floats, fewest: Array) -> Floats:
        mu = self.mu_length
        return mu * (x_sum + n * mu) / (self.world.sigma_x**2 + fewest * self.world.sigma_mu**2)


def _largest(values: Array) -> Array:
    return np.maximum.reduce(np.abs(values), axis=None)


class Engine(Terms):
    """For isotropic worlds, where one solve serves every group."""

    def __init__(self, world: LinearMixture) -> None:
        super().__init__(world, world.centres)
        self.rounding = Rounding(world, *self.centres)

    def posterior(self, statistics: Statistics, with_odds: bool = False) -> Posterior:
        with np.errstate(all="ignore"):
            rough = self._in_floats(statistics, self.solve(statistics))
            if self._is_surely_accurate(rough):
                return rough
            doubtful = self._doubtful(rough, with_odds)
            if not len(doubtful):
                return rough
            some = statistics.of(doubtful)
            precision = digits_for(self.rounding.worst_loss(some, some.xy))
        with digits(precision):
            terms, exact = DecimalTerms(self.world, self.centres), statistics.exact(doubtful)
            kind = DecimalPoolPosterior if self.is_large_pool else Posterior
            precise = kind(terms, exact, terms.solve(exact))
        mixed = MixedPrecisionPosterior(
            self, statistics, rough, precise, doubtful, precision, rough.has_rough_odds
        )
        return cast(Posterior, mixed)

    def _in_floats(self, statistics: Statistics, solved: Floats) -> Posterior:
        return (LargePoolPosterior if self.is_large_pool else Posterior)(self, statistics, solved)

    def _is_surely_accurate(self, rough: Posterior) -> bool:
        solved, trace = rough.solved, np.inf
        if not self.basis_is_w:  # then A = I - δAG is at hand
            trace = len(solved) - self.delta_w * np.einsum("iip->p", solved[:, :-1]).min()
        loss = self.rounding.worst_loss(rough.statistics, solved[:, -1], trace)
        return bool(EPSILON * loss <= TOLERANCE)

    def _doubtful(self, rough: Posterior, with_odds: bool) -> Indices:
        shifting_is_off, error = self.rounding.errors(rough.statistics)
        unsure = np.flatnonzero(exceeds(error, TOLERANCE) & ~shifting_is_off)
        rough.has_rough_odds = len(unsure) > 0 and not with_odds
        if rough.has_rough_odds:
            some = self._in_floats(rough.statistics.of(unsure), rough.solved[..., unsure])
            error[unsure] = error_in_weights(some, error[unsure])
        return np.flatnonzero(shifting_is_off | exceeds(error, TOLERANCE))
