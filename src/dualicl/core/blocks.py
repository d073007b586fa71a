"""A block of prompts as predictors see it: whole sequences, or only their statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Array, Floats, Sample
from dualicl.core.sufficient import Statistics, prefix_statistics


@dataclass(frozen=True)
class Sequences:
    """Prompts example by example. The answer at k may use ``x[:, :k + 1]`` and ``y[:, :k]``."""

    ks: tuple[int, ...]
    x: Array  # (prompts, n, d)
    y: Array  # (prompts, n)
    first: int = 0  # the number of this block's first prompt within its data set

    def statistics(self) -> Iterator[Statistics]:
        return prefix_statistics(self.x, self.y, self.ks)

    def query(self, index: int) -> Array:
        """The (d, prompts) queries at ``ks[index]``."""
        return self.x[:, self.ks[index]].T


@dataclass(frozen=True)
class Summaries:
    """Prompts reduced to their sufficient statistics, which `at` gives for each of the k."""

    ks: tuple[int, ...]
    at: Callable[[int], Statistics]
    first: int = 0

    def statistics(self) -> Iterator[Statistics]:
        return map(self.at, self.ks)

    def query(self, index: int) -> Array:
        return self.at(self.ks[index]).query


Prompts = Sequences | Summaries


class Design(NamedTuple):
    """How a quasi-Monte Carlo block was drawn. Like the clean labels, no predictor sees it."""

    #: The query is N(mu, sd_x²), whatever the examples are, and its clean label is w·x.
    mu: Floats  # (d, prompts)
    sd_x: Floats  # (d,)
    w: Floats  # (d, prompts)


class Block(NamedTuple):
    prompts: Prompts
    #: The queries' clean labels: ``clean[index]`` belongs to ``prompts.ks[index]``.
    clean: Sequence[Array]
    #: None if the prompts are independent draws.
    design: Design | None = None
    #: For each k, what each prompt counts for, where rare ones are drawn more than they occur.
    weights: Sequence[Floats | None] | None = None
    #: It holds such rare prompts, which come on top of the count.
    is_extra: bool = False

    def weights_at(self, position: int) -> Floats | None:
        return None if self.weights is None else self.weights[position]


def sequence_block(sample: Sample, ks: tuple[int, ...], first: int = 0) -> Block:
    return Block(Sequences(ks, sample.x, sample.y, first), [sample.clean[:, k] for k in ks])


def squared_miss(block: Block) -> float:
    """About the squared error of a wholly wrong answer: one with the label's opposite sign."""
    labels = np.asarray(block.clean[-1])
    return (4 * float(np.mean(labels**2)) if labels.dtype.kind == "f" else 0.0) or 1.0
