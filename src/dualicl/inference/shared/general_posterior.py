"""The posterior of a linear mixture with any covariances (docs/distributions.md).

A task is w = w_m + L u with u ~ N(0, I), so no covariance of mu or w is ever inverted. Groups that
share their spreads share a factorisation.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from dualicl.core.exact import Indices, decimals, digits, digits_for
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics, packed_index
from dualicl.inference.shared.gram import EPSILON, exceeds, gram_diagonal, solve_with_pivots
from dualicl.inference.shared.linear_base import (
    TOLERANCE,
    LinearPosterior,
    LinearTerms,
    MixedPrecisionPosterior,
    error_in_weights,
)

#: Of a root whose rows have unit length, a smaller singular value is the rounding of 0.
NULL = 1e-10
#: The pivots can understate a condition number by about this much.
MARGIN = 10
#: Bounds the working arrays, which are groups by d by prompts.
GROUPS_AT_A_TIME = 16


class InputSpreads(NamedTuple):
    """In the coordinates `whiten` @ x, the noise is I and mu's covariance is diag(`variances`)."""

    groups: Indices
    whiten: Floats
    variances: Floats  # (d, 1)
    log_determinant: float  # of cov_x


class LabelSpreads(NamedTuple):
    groups: Indices
    root: Floats  # (d, rank)
    sigma_y: float


class Solved(NamedTuple):
    evidence: Floats  # (groups, prompts)
    w_means: Floats  # (groups, d, prompts)
    variances: Floats  # (groups, prompts)
    pivots: list[Floats]  # (rank, prompts) for each of `label_spreads`


class GeneralTerms(LinearTerms):
    @cached_property
    def input_spreads(self) -> list[InputSpreads]:
        world, found = self.world, []
        mu, x = (
            spread.roots(world.groups, world.d) for spread in (world.spreads.mu, world.spreads.x)
        )
        for groups in _alike(mu, x):
            inverse = np.linalg.inv(x[groups[0]])
            axes, sizes, _ = np.linalg.svd(inverse @ mu[groups[0]])
            log_determinant = 2 * np.linalg.slogdet(x[groups[0]]).logabsdet
            found.append(
                InputSpreads(groups, axes.T @ inverse, sizes[:, None] ** 2, log_determinant)
            )
        return found

    @cached_property
    def label_spreads(self) -> list[LabelSpreads]:
        world = self.world
        roots, noises = (
            world.spreads.w.roots(world.groups, world.d),
            world.spreads.y.sigmas(world.groups),
        )
        return [LabelSpreads(g, _thin(roots[g[0]]), noises[g[0]]) for g in _alike(roots, noises)]

    def solve(self, statistics: Statistics) -> Solved:
        (d, prompts), groups, kind = statistics.query.shape, self.world.groups, statistics.xy.dtype
        evidence, variances = np.empty((2, groups, prompts), kind)
        solved = Solved(evidence, np.empty((groups, d, prompts), kind), variances, [])
        gram = statistics.gram[packed_index(d)].reshape(d, -1)
        for own, root, sigma_y in self.label_spreads:
            w, root, noise = self.w[own], self.numbers(root), self.numbers(float(sigma_y)) ** 2
            residuals = statistics.xy - (w @ gram).reshape(-1, d, prompts)  # h - G w
            # (rank, groups + 1, prompts): L'(h - G w) for each group, and L' q
            right = np.concatenate([root.T @ residuals, [root.T @ statistics.query]]).swapaxes(0, 1)
            projected = (root.T @ (root.T @ gram).reshape(-1, d, prompts))[
                np.triu_indices(len(right))
            ]
            steps, pivots = solve_with_pivots(projected, 1 / noise, right.copy())
            products = np.einsum("rgp,rgp->gp", right, steps)
            fit = np.einsum("gi,gip->gp", w, residuals + statistics.xy) + products[:-1] / noise
            volume = self.numbers(np.log(pivots.astype(float)).sum(axis=0))
            if not self.world.spreads.y.is_shared:
                fit -= statistics.yy
                volume += statistics.k * self.numbers(2 * np.log(sigma_y))
            evidence[own] = (fit / noise - volume) / 2
            solved.w_means[own] = w[..., None] + (root / noise) @ steps[:, :-1].swapaxes(0, 1)
            variances[own] = noise + products[-1]
            solved.pivots.append(pivots)
        return solved


class DecimalGeneralTerms(GeneralTerms):
    numbers = staticmethod(decimals)


class GeneralPosterior(LinearPosterior):
    engine: GeneralTerms
    solved: Solved

    def _offsets(self, spreads: InputSpreads) -> Array:
        """(groups, d, prompts): Σ (x - mu_m), whitened."""
        whiten, n = self.engine.numbers(spreads.whiten), self.statistics.k + 1
        centres = self.engine.mu[spreads.groups] @ whiten.T
        return whiten @ self.statistics.x_sum - n * centres[..., None]

    def _input_evidence(self) -> Floats:
        engine, statistics, numbers = self.engine, self.statistics, self.engine.numbers
        n, query = statistics.k + 1, statistics.query
        evidence = np.empty_like(self.solved.evidence)
        if not (is_shared := engine.world.spreads.x.is_shared):
            scatter = statistics.gram[packed_index(len(query))] + query * query[:, None]
            scatter -= statistics.x_sum * statistics.x_sum[:, None] / n
        for spreads in engine.input_spreads:
            misfit = (self._offsets(spreads) ** 2 / (n + n * (n * numbers(spreads.variances)))).sum(
                1
            )
            misfit += numbers(np.log1p(n * spreads.variances).sum(axis=0))
            if not is_shared:
                precision = numbers(spreads.whiten).T @ numbers(spreads.whiten)
                misfit += precision.ravel() @ scatter.reshape(precision.size, -1)
                misfit += n * numbers(float(spreads.log_determinant))
            evidence[spreads.groups] = -misfit / 2
        return evidence

    def _label_evidence(self) -> Floats:
        return self.solved.evidence

    @property
    def w_means(self) -> Floats:
        return self.solved.w_means

    @property
    def mu_means(self) -> Floats:
        engine, n, means = self.engine, self.statistics.k + 1, np.empty_like(self.solved.w_means)
        for spreads in engine.input_spreads:
            variances, back = map(
                engine.numbers, (spreads.variances, np.linalg.inv(spreads.whiten))
            )
            shift = back @ (self._offsets(spreads) * variances / (1 + n * variances))
            means[spreads.groups] = engine.mu[spreads.groups, :, None] + shift
        return means

    @property
    def prior_variances(self) -> Floats:
        numbers, variances = self.engine.numbers, np.empty_like(self.solved.variances)
        for groups, root, sigma_y in self.engine.label_spreads:
            from_task = ((numbers(root).T @ self.statistics.query) ** 2).sum(axis=0)
            variances[groups] = from_task + numbers(float(sigma_y)) ** 2
        return variances

    @property
    def variances(self) -> Floats:
        return self.solved.variances


class GeneralEngine(GeneralTerms):
    def posterior(self, statistics: Statistics, with_odds: bool = False) -> GeneralPosterior:
        with np.errstate(all="ignore"):
            rough = GeneralPosterior(self, statistics, self.solve(statistics))
            of_shifting, of_evidence = self._losses(statistics, rough.solved)
            error = EPSILON * of_evidence
            rough.has_rough_odds = not with_odds and bool(exceeds(error, TOLERANCE).any())
            if rough.has_rough_odds:
                error = error_in_weights(rough, error)
            doubtful = np.flatnonzero(exceeds(error + EPSILON * of_shifting, TOLERANCE))
        if not len(doubtful):
            return rough
        precision = digits_for(float(np.nan_to_num(of_evidence[doubtful], nan=np.inf).max()))
        with digits(precision):
            terms, exact = DecimalGeneralTerms(self.world, self.centres), statistics.exact(doubtful)
            precise = GeneralPosterior(terms, exact, terms.solve(exact))
        mixed = MixedPrecisionPosterior(
            self, statistics, rough, precise, doubtful, precision, rough.has_rough_odds
        )
        return cast(GeneralPosterior, mixed)

    def _losses(self, statistics: Statistics, solved: Solved) -> tuple[Floats, Floats]:
        """How many times ε the error is: of a centre, in its own spreads, and of a log-weight."""
        sizes, n = np.sqrt(gram_diagonal(statistics)), statistics.k + 1
        shifted = np.maximum(solved.w_means.max(axis=0), -solved.w_means.min(axis=0))
        centres = np.abs(self.w).max(axis=0)[:, None] + shifted
        labels = np.einsum("ip,ip->p", centres, sizes) + np.sqrt(statistics.yy)
        of_shifting, of_evidence = np.zeros((2, len(labels)))
        for (_, root, sigma_y), pivots in zip(self.label_spreads, solved.pivots, strict=True):
            diagonal = 1 + (np.abs(root).T @ sizes / sigma_y) ** 2
            condition = MARGIN * (diagonal / np.abs(pivots)).max(axis=0, initial=1)
            of_shifting = np.maximum(of_shifting, condition + condition**0.5 * labels / sigma_y)
            of_evidence = np.maximum(of_evidence, diagonal.max(axis=0, initial=0) + condition)
            of_evidence = np.maximum(of_evidence, (labels / sigma_y) ** 2)
        inputs = sizes + np.abs(statistics.query) + n**0.5 * np.abs(self.mu).max(axis=0)[:, None]
        whiten = np.max([np.abs(spreads.whiten) for spreads in self.input_spreads], axis=0)
        return of_shifting, of_evidence + ((whiten @ inputs) ** 2).sum(axis=0)


def _alike(*parts: Floats) -> Iterable[Indices]:
    """The groups, gathered by their entries of `parts`."""
    rows = np.hstack([part.reshape(len(part), -1) for part in parts])
    sorts = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    for sort in range(sorts.max() + 1):
        groups = np.flatnonzero(sorts == sort)
        yield from np.array_split(groups, -(-len(groups) // GROUPS_AT_A_TIME))


def _thin(root: Floats) -> Floats:
    """The same L L' from independent columns. A zero matrix keeps one."""
    lengths = np.linalg.norm(root, axis=1, keepdims=True)
    _, sizes, axes = np.linalg.svd(root / np.where(lengths > 0, lengths, 1))
    return root if sizes[-1] > NULL else root @ axes[: max(1, (sizes > NULL).sum())].T
