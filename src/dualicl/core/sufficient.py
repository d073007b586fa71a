"""Sufficient statistics of prompts for linear-Gaussian models.

The prompt axis comes last, so every operation runs over long contiguous rows. Symmetric
matrices are packed: the upper triangle, row after row.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualicl.core.errors import JobError
from dualicl.core.exact import ExactSums, Indices, decimals
from dualicl.core.records import Array, Floats


def _unavailable(prompts: Indices) -> "Statistics":
    raise JobError("these statistics are too coarsely rounded, and their examples are not at hand")


class Statistics(NamedTuple):
    """What k labelled examples and a query tell a linear-Gaussian model."""

    k: int | NDArray[np.int64]  # one for all prompts, or one each
    query: Floats  # (d, prompts)
    x_sum: Floats  # (d, prompts): the k inputs and the query
    gram: Floats  # (d(d+1)/2, prompts): Σ x x' over the k examples, packed
    xy: Floats  # (d, prompts): Σ x y over the k examples
    #: Σ y², which shows if Σ x y has cancelled and tells noises apart; 0 under quasi-Monte Carlo.
    yy: Floats | float = 0.0
    #: The statistics of the given prompts once more, in decimals and without rounding.
    exact: Callable[[Indices], "Statistics"] = _unavailable

    def of(self, prompts: Indices) -> "Statistics":
        parts: Array = self[:-1]
        chosen = [part[..., prompts] if np.ndim(part) else part for part in parts]
        return Statistics._make([*chosen, lambda among: self.exact(prompts[among])])

    def with_query(self, query: Floats) -> "Statistics":
        """The same examples before other queries."""
        return self._replace(
            query=query,
            x_sum=self.x_sum - self.query + query,
            exact=lambda prompts: self.exact(prompts).with_query(decimals(query[:, prompts])),
        )

    def without_query(self) -> "Statistics":
        """As if the query had not been seen: `k` then counts one fewer than the inputs."""
        return self._replace(
            k=self.k - 1,
            x_sum=self.x_sum - self.query,
            exact=lambda prompts: self.exact(prompts).without_query(),
        )


def packed_size(d: int) -> int:
    return d * (d + 1) // 2


@cache
def packed_rows(d: int) -> tuple[slice, ...]:
    """Row i of the upper triangle, from the diagonal on, is ``packed[packed_rows(d)[i]]``."""
    ends = np.cumsum(np.arange(d, 0, -1)).tolist()
    return tuple(slice(end - (d - i), end) for i, end in enumerate(ends))


@cache
def packed_index(d: int) -> NDArray[np.intp]:
    """``packed[packed_index(d)]`` is the full (d, d, prompts) matrix."""
    index = np.empty((d, d), dtype=np.intp)
    rows, columns = np.triu_indices(d)
    index[rows, columns] = index[columns, rows] = np.arange(packed_size(d))
    return index


def dense_gram(statistics: Statistics) -> Floats:
    """The Gram matrices as (prompts, d, d), the layout of `numpy.linalg`."""
    return statistics.gram.T[:, packed_index(len(statistics.query))]


def packed_gram(x: Floats) -> Floats:
    """Σ x x' over the first axis of an (examples, d, prompts) array."""
    _, d, prompts = x.shape
    gram = np.empty((packed_size(d), prompts))
    for i, row in enumerate(packed_rows(d)):
        if len(x) == 1:
            np.multiply(x[0, i], x[0, i:], out=gram[row])
        else:
            np.einsum("ep,ejp->jp", x[:, i], x[:, i:], out=gram[row])
    return gram


def exact_statistics(
    sums: ExactSums, k: int | Indices, query: Floats, prompts: Indices
) -> Statistics:
    """Of these prompts of `sums`, each at its `k` and with its column of `query`."""
    d, exact = len(query), decimals(query)
    found: Array = sums(prompts, k)
    gram, xy, yy = found[np.triu_indices(d)], found[d, :d], found[d, d]
    return Statistics(k, exact, found[d + 1, :d] + exact, gram, xy, yy)


def sequence_sums(x: Floats, y: Floats) -> ExactSums:
    """`x` is (prompts, n, d) and `y` is (prompts, n)."""
    return ExactSums(lambda prompt, span: (x[prompt, span], y[prompt, span]))


def exact_at(sums: ExactSums, k: int, query: Floats) -> Callable[[Indices], Statistics]:
    """A `Statistics.exact` for all the prompts of `sums` at one k."""
    return lambda prompts: exact_statistics(sums, k, query[:, prompts], prompts)


def prefix_statistics(x: Floats, y: Floats, ks: Sequence[int]) -> Iterator[Statistics]:
    """The statistics at each of the increasing `ks`; each example is summed once.

    `x` is (prompts, n, d) and `y` is (prompts, n); example k is the query at k.
    """
    sums = sequence_sums(x, y)
    x = np.ascontiguousarray(x.transpose(1, 2, 0))
    y = np.ascontiguousarray(y.T)
    _, d, prompts = x.shape
    x_sum, xy = np.zeros((2, d, prompts))
    gram, yy = np.zeros((packed_size(d), prompts)), np.zeros(prompts)
    seen = 0
    for k in ks:
        if k > seen:
            new = x[seen:k]
            gram = _added(packed_gram(new), gram)
            xy = _added(np.einsum("ejp,ep->jp", new, y[seen:k]), xy)
            yy = _added(np.einsum("ep,ep->p", y[seen:k], y[seen:k]), yy)
            x_sum = x_sum + (new[0] if len(new) == 1 else new.sum(axis=0))
            seen = k
        yield Statistics(k, x[k], x_sum + x[k], gram, xy, yy, exact_at(sums, k, x[k]))


def _added(fresh: Floats, total: Floats) -> Floats:
    """Add into the fresh array, since statistics already yielded must not change."""
    fresh += total
    return fresh
