"""The sufficient statistics at every row of prompts of any lengths, a bounded chunk at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, packed_gram

Indices = NDArray[np.int64]


def row_statistics(
    x: Floats, y: Floats, k: Indices, order: Indices, size: int
) -> Iterator[tuple[Indices, Statistics]]:
    """Yield up to `size` rows and their statistics: each row is the query after `k` examples.

    `x` is (d, rows), and `order` lists the rows prompt after prompt.
    """
    d, carried = len(x), np.zeros(1)
    for start in range(0, len(order), size):
        span = np.arange(start, min(start + size, len(order)))
        rows, previous = order[span], order[span - 1]
        ks, query = k[rows], x[:, rows]
        # A row adds its own input, and the example before it.
        example, label = np.where(ks > 0, x[:, previous], 0), np.where(ks > 0, y[previous], 0)
        sums = np.concatenate([query, example * label, packed_gram(example[None])])
        if ks[0]:
            sums[:, 0] += carried
        _accumulate(sums, ks)
        carried = sums[:, -1].copy()
        yield rows, Statistics(ks, query, sums[:d], sums[2 * d :], sums[d : 2 * d])


def _accumulate(sums: Floats, ks: Indices) -> None:
    """Running sums that restart with each prompt, by doubling.

    One running sum less its value at each start would let a prompt of large numbers wipe out the
    digits of all that follow it.
    """
    reach, span = min(int(ks.max()), len(ks) - 1), 1
    while span <= reach:
        sums[:, span:] += sums[:, :-span] * (ks[span:] >= span)
        span *= 2
