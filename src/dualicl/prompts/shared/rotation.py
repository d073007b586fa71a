"""Samples the statistics of long linear-Gaussian prompts at a cost that does not grow with k.

Rotating n examples by an orthogonal matrix changes neither Σ x x', nor Σ x y, nor the law of the
label noise. One rotation leaves only d + 1 inputs that are not zero: √n times the mean, and the
Bartlett factor of the scatter about it. So these few are drawn, and labelled like any others.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from dualicl.core.blocks import Block, Summaries
from dualicl.core.exact import ExactSums, Indices, decimals
from dualicl.core.records import Floats
from dualicl.core.sufficient import (
    Statistics,
    exact_statistics,
    packed_rows,
    packed_size,
    sequence_sums,
)


class Step(NamedTuple):
    """What is drawn for one k."""

    #: (rows, d, prompts), overwritten by the next step: the previous query, which is now an
    #: example; the scaled mean; the Bartlett factor.
    inputs: Floats
    labels: Floats
    query: Floats
    x_sum: Floats


def sample_statistics(
    rng: np.random.Generator,
    ks: Sequence[int],
    mu: Floats,
    w: Floats,
    sd_x: Floats,
    sd_y: float,
    first: int,
) -> Block:
    """Statistics with the joint law, over all `ks`, of the prefixes of real sequences.

    `mu` and `w` are (d, prompts); `sd_x` holds a standard deviation per coordinate.
    """
    d, prompts = mu.shape
    steps = partial(_steps, ks, mu, w, sd_x, sd_y)
    # Exact statistics are seldom asked for, so the rows are not kept but drawn again.
    replay = cache(partial(_summed_exactly, steps(deepcopy(rng))))
    gram, xy = np.zeros((packed_size(d), prompts)), np.zeros((d, prompts))
    entries, clean, rows = [], [], 0
    for k, (inputs, labels, query, x_sum) in zip(ks, steps(rng), strict=True):
        new_gram, new_xy = np.empty_like(gram), np.empty_like(xy)
        for i, row in enumerate(packed_rows(d)):
            nonzero = i + 3  # the Bartlett factor is triangular
            np.einsum("ep,ejp->jp", inputs[:nonzero, i], inputs[:nonzero, i:], out=new_gram[row])
            np.einsum("ep,ep->p", inputs[:nonzero, i], labels[:nonzero], out=new_xy[i])
        new_gram += gram
        new_xy += xy
        gram, xy, rows = new_gram, new_xy, rows + len(inputs)
        rounded = Statistics(k, query, x_sum, gram, xy)
        entries.append(rounded._replace(exact=partial(_exact, replay, rows, rounded)))
        clean.append(np.einsum("jp,jp->p", query, w))
    return Block(Summaries(tuple(ks), entries, first), clean)


def _steps(
    ks: Sequence[int], mu: Floats, w: Floats, sd_x: Floats, sd_y: float, rng: np.random.Generator
) -> Iterator[Step]:
    d, prompts = mu.shape
    scale = None if (sd_x == 1).all() else sd_x[:, None]
    inputs, x_sum, seen = np.zeros((d + 2, d, prompts)), np.zeros((d, prompts)), 0
    for k in ks:
        unseen = k - seen
        used = 1 + min(unseen, d + 1)
        if unseen:
            _draw_rotated(rng, unseen, inputs[1:used])
            if scale is not None:
                inputs[1:used] *= scale
            inputs[1] += unseen**0.5 * mu
            x_sum = x_sum + unseen**0.5 * inputs[1]
        labels = np.einsum("ejp,jp->ep", inputs[:used], w)
        if sd_y:
            labels += sd_y * rng.standard_normal(labels.shape)

        query = rng.standard_normal((d, prompts))
        if scale is not None:
            query *= scale
        query += mu
        x_sum = x_sum + query
        yield Step(inputs[:used], labels, query, x_sum)
        inputs[0], seen = query, k + 1


def _summed_exactly(steps: Iterator[Step]) -> ExactSums:
    x, y = zip(*((step.inputs.copy(), step.labels) for step in steps), strict=True)
    return sequence_sums(np.concatenate(x).transpose(2, 0, 1), np.concatenate(y).T)


def _exact(
    replay: Callable[[], ExactSums], rows: int, rounded: Statistics, prompts: Indices
) -> Statistics:
    """The rotated rows do not sum to Σ x, which is drawn as it stands."""
    summed = exact_statistics(replay(), rows, rounded.query[:, prompts], prompts)
    return summed._replace(k=rounded.k, x_sum=decimals(rounded.x_sum[:, prompts]))


def _draw_rotated(rng: np.random.Generator, n: int, out: Floats) -> None:
    """Fill `out` with what remains of n standard normal inputs after the rotation."""
    rng.standard_normal(out=out[0])
    for j, row in enumerate(out[1:]):
        rng.standard_gamma((n - 1 - j) / 2, out=row[j])
        row[j] *= 2  # chi-squared with n - 1 - j degrees of freedom
        np.sqrt(row[j], out=row[j])
        rng.standard_normal(out=row[j + 1 :])
