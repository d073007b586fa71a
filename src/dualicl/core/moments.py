"""Streaming means with their errors."""

import math
from dataclasses import dataclass, field

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BATCHES, Noise, Pulls, Scatter, unseen_share
from dualicl.core.records import Array, Floats


@dataclass
class Moments:
    """Chan's pairwise update, which stays accurate when the spread is tiny beside the mean.

    Sample i belongs to batch i mod `BATCHES`. Samples that are booleans make a share.
    """

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0  # about the mean
    sums: Floats = field(default_factory=lambda: np.zeros(BATCHES))  # of each batch, about the mean
    is_share: bool = False

    def add(self, samples: Array) -> None:
        self.is_share = samples.dtype == bool
        count = len(samples)
        mean = float(np.add.reduce(samples)) / count
        centred = samples - mean
        shift = mean - self.mean
        total = self.n + count
        self.squares += float(centred @ centred) + shift * shift * self.n * count / total
        before, after = _sizes(self.n), _sizes(total)
        self.sums += _by_batch(centred, self.n) + shift * (after * self.n / total - before)
        self.mean += shift * count / total
        self.n = total

    def estimate(self, stream: str = "") -> Estimate:
        """It is paired with those of the same `stream`, if that is named."""
        sd = math.sqrt(self.squares / (self.n - 1))
        unseen = unseen_share(self.n) if self.is_share else 0.0
        pulls = Pulls.of_sums(self.sums[: self.n], self.n)
        pieces = Noise({stream: Scatter(pulls)}, unseen=unseen) if stream else None
        return Estimate(self.mean, math.hypot(sd / math.sqrt(self.n), unseen), self.n, sd, pieces)


def _sizes(count: int) -> Array:
    return count // BATCHES + (np.arange(BATCHES) < count % BATCHES)


def _by_batch(samples: Floats, first: int) -> Floats:
    whole = len(samples) - len(samples) % BATCHES
    sums = samples[:whole].reshape(-1, BATCHES).sum(axis=0, dtype=np.float64)
    sums[: len(samples) - whole] += samples[whole:]
    return sums[(np.arange(BATCHES) - first) % BATCHES]
