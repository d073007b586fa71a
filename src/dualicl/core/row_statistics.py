"""The sufficient statistics at every row of prompts of any lengths, a bounded chunk at a time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dualicl.core.exact import ExactSums, Indices
from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, exact_statistics, packed_gram


def row_statistics(
    x: Floats, y: Floats, k: Indices, order: Indices, size: int
) -> Iterator[tuple[Indices, Statistics]]:
    """Yield up to `size` rows and their statistics: each row is the query after `k` examples.

    `x` is (d, rows), and `order` lists the rows prompt after prompt.
    """

    def examples(first: int, span: slice) -> tuple[Floats, Floats]:
        rows = order[first:][span]
        return x[:, rows].T, y[rows]

    def exact(span: Indices, among: Indices) -> Statistics:
        rows = order[span[among]]
        firsts = span[among] - k[rows]  # a prompt is known by where it starts in `order`
        exact_sums.forget_all_but(int(firsts[0]))
        return exact_statistics(exact_sums, k[rows], x[:, rows], firsts)

    d, carried, exact_sums = len(x), np.zeros(1), ExactSums(examples)
    for start in range(0, len(order), size):
        span = np.arange(start, min(start + size, len(order)))
        rows, previous = order[span], order[span - 1]
        ks, query = k[rows], x[:, rows]
        # A row adds its own input, and the example before it.
        example, label = np.where(ks > 0, x[:, previous], 0), np.where(ks > 0, y[previous], 0)
        sums = np.concatenate([query, example * label, packed_gram(example[None]), [label**2]])
        if ks[0]:
            sums[:, 0] += carried
        _accumulate(sums, ks)
        carried = sums[:, -1].copy()
        x_sum, xy, gram, (yy,) = np.split(sums, [d, 2 * d, -1])
        yield rows, Statistics(ks, query, x_sum, gram, xy, yy, partial(exact, span))


def _accumulate(sums: Floats, ks: Indices) -> None:
    """Running sums that restart with each prompt, by doubling.

    One running sum less its value at each start would let a prompt of large numbers wipe out the
    digits of all that follow it.
    """
    reach, span = min(int(ks.max()), len(ks) - 1), 1
    while span <= reach:
        sums[:, span:] += sums[:, :-span] * (ks[span:] >= span)
        span *= 2
