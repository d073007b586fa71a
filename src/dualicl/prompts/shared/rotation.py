"""Samples the statistics of linear-Gaussian prompts at a cost that does not grow with k.

Rotating k examples by an orthogonal matrix changes neither Σ x x', nor Σ x y, nor the law of the
label noise. One rotation leaves only d + 1 inputs that are not zero: √k times the mean, and the
Bartlett factor of the scatter about it. So these few are drawn, and labelled like any others.

A prompt uses the same random numbers at every k. Each k has the law of real prompts, and a curve
is smooth in k; but the statistics at one k are not those of a prefix of the next.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from dualicl.core.blocks import Block, Design, Summaries
from dualicl.core.exact import Indices, decimals
from dualicl.core.noise import BATCHES
from dualicl.core.records import Floats
from dualicl.core.sufficient import (
    Statistics,
    exact_statistics,
    packed_gram,
    packed_rows,
    sequence_sums,
)
from dualicl.prompts.shared.chi import Chi
from dualicl.prompts.shared.sobol import Points
from dualicl.prompts.shared.tails import WIDE_FROM_K, widened


def sample_statistics(
    points: Points, ks: Sequence[int], mu: Floats, w: Floats, sd_x: Floats, sd_y: float
) -> Block:
    """`mu` and `w` are (d, prompts); `sd_x` holds a standard deviation per coordinate."""
    # With one prompt to a batch they are independent draws, and too few for weights or controls.
    is_designed = points.first + points.count > BATCHES
    rotated = _Rotated(points, mu, w, sd_x[:, None], sd_y, WIDE_FROM_K if is_designed else math.inf)
    # Predictors go through the k side by side, so one k at a time is enough to keep.
    at: Callable[[int], Statistics] = lru_cache(maxsize=1)(rotated.statistics)
    clean = np.einsum("ip,ip->p", rotated.query, w)
    design = Design([rotated.weights(k) for k in ks], mu, sd_x, w) if is_designed else None
    return Block(Summaries(tuple(ks), at, points.first), [clean] * len(ks), design)


class _Rotated:
    def __init__(
        self, points: Points, mu: Floats, w: Floats, sd_x: Floats, sd_y: float, wide_from: float
    ) -> None:
        """The random numbers are taken in the order of their importance."""
        d, prompts = mu.shape
        self.mu, self.w, self.sd_x, self.wide_from = mu, w, sd_x, wide_from
        self.query = mu + sd_x * points.normal(d)
        mean = points.normal(d)
        wide_mean, self._wide_weights = widened(mean, points.uniform(1)[0])
        self.mean, self.wide_mean, self._ones = sd_x * mean, sd_x * wide_mean, np.ones(prompts)
        self.chi = Chi(points.normal(d), points.plain(2 * d))
        above = np.triu_indices(d, 1)
        #: The Bartlett factor without its diagonal, which alone depends on k.
        self.upper = np.zeros((d, d, prompts))
        self.upper[above] = sd_x[above[1]] * points.normal(len(above[0]))
        self.labels = np.zeros((d + 1, prompts))
        self.labels[1:] = np.einsum("ejp,jp->ep", self.upper, w)
        if sd_y:
            self.labels += sd_y * points.normal(d + 1)
        self._summed = 0, np.zeros((packed_rows(d)[-1].stop, prompts))

    def weights(self, k: int) -> Floats:
        return self._wide_weights if k >= self.wide_from else self._ones

    def statistics(self, k: int) -> Statistics:
        first, diagonal, labels = self._parts(k)
        used = len(diagonal)
        gram = packed_gram(first[None])
        gram += self._upper_gram(used)
        for j, row in enumerate(packed_rows(len(first))[:used]):
            gram[row.start] += diagonal[j] * diagonal[j]
            gram[row][1:] += diagonal[j] * self.upper[j, j + 1 :]
        xy = np.einsum("ejp,ep->jp", self.upper[:used], labels[1:])
        xy += first * labels[0]
        xy[:used] += diagonal * labels[1:]
        x_sum = k**0.5 * first + self.query
        return Statistics(k, self.query, x_sum, gram, xy, exact=partial(self._exact, k, x_sum))

    def _parts(self, k: int) -> tuple[Floats, Floats, Floats]:
        """The first row, the diagonal of the others, and the labels of all."""
        used = min(max(k - 1, 0), len(self.mu))
        mean = self.wide_mean if k >= self.wide_from else self.mean
        first = mean + k**0.5 * self.mu if k else np.zeros_like(self.mu)
        diagonal = self.chi(k - 1 - np.arange(used))
        diagonal *= self.sd_x[:used]
        labels = self.labels[: used + 1].copy()
        labels[0] += np.einsum("jp,jp->p", first, self.w)
        labels[1:] += diagonal * self.w[:used]
        return first, diagonal, labels

    def _upper_gram(self, used: int) -> Floats:
        """Σ x x' over the first rows of `upper`. It goes on from where it last stopped."""
        seen, gram = self._summed
        if used < seen:
            seen, gram = 0, np.zeros_like(gram)
        if used > seen:
            gram += packed_gram(self.upper[seen:used])
        self._summed = used, gram
        return gram

    def _exact(self, k: int, x_sum: Floats, prompts: Indices) -> Statistics:
        """The rotated rows do not sum to Σ x, which is taken as it stands."""
        first, diagonal, labels = (part[:, prompts] for part in self._parts(k))
        used = np.arange(len(diagonal))
        rows = np.concatenate([first[None], self.upper[: len(used), :, prompts]])
        rows[used + 1, used] = diagonal
        sums = sequence_sums(rows.transpose(2, 0, 1), labels.T)
        summed = exact_statistics(sums, len(rows), self.query[:, prompts], np.arange(len(prompts)))
        return summed._replace(k=k, x_sum=decimals(x_sum[:, prompts]))
