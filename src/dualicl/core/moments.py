"""Streaming means with their errors."""

import math
from dataclasses import dataclass, field

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BATCHES, Noise, Pulls, Scatter, unseen_share
from dualicl.core.records import Array, Floats

#: A mean is `rare` if one prompt lies this many standard deviations out, holds this share of the
#: squared deviations, and moves the mean by this share of itself.
RARE_DEVIATIONS, RARE_SQUARES, RARE_PULL = 10, 0.2, 3e-3


@dataclass
class Moments:
    """Chan's pairwise update, which stays accurate when the spread is tiny beside the mean.

    Sample i belongs to batch i mod `BATCHES`. Samples that are booleans make a share.
    """

    n: int = 0
    mean: float = 0.0  # of the samples as they are
    squares: float = 0.0  # about the mean
    #: Of each batch: the sum of its samples less their controls, about `mean`; and its weight.
    sums: Floats = field(default_factory=lambda: np.zeros(BATCHES))
    masses: Floats = field(default_factory=lambda: np.zeros(BATCHES))
    #: The square of what single samples add to `sums`: its total, and its largest.
    pulls: float = 0.0
    largest: float = 0.0
    is_share: bool = False
    is_designed: bool = False

    def add(
        self, samples: Array, weights: Floats | None = None, control: Floats | None = None
    ) -> None:
        """Samples with `weights` are of a designed sample, where only the batches are independent.

        Their `control` has the mean 0. It is taken off the mean, but not off the spread.
        """
        self.is_share, self.is_designed = samples.dtype == bool, weights is not None
        weights = np.ones(len(samples)) if weights is None else weights
        masses = _by_batch(weights, self.n)
        before, mass = float(self.masses.sum()), float(np.add.reduce(weights))
        mean = float(np.add.reduce(weights * samples)) / mass
        centred = samples - mean
        pulls = weights * centred
        shift, share = mean - self.mean, mass / (before + mass)
        self.squares += float(pulls @ centred) + shift * shift * before * share
        if control is not None:
            pulls -= weights * control
        self.sums += _by_batch(pulls, self.n) + shift * ((1 - share) * masses - share * self.masses)
        self.pulls += float(pulls @ pulls)
        self.largest = max(self.largest, float(pulls.max()), -float(pulls.min()))
        self.mean += shift * share
        self.masses += masses
        self.n += len(samples)

    def estimate(self, stream: str = "") -> Estimate:
        """It is paired with those of the same `stream`, if that is named."""
        mass = float(self.masses.sum())
        sd = math.sqrt(self.squares / mass * self.n / (self.n - 1))
        correction = float(self.sums.sum()) / mass if self.is_designed else 0.0
        pulls = Pulls.of_sums((self.sums - correction * self.masses)[: self.n], mass)
        error = math.sqrt(pulls.variance) if self.is_designed else sd / math.sqrt(self.n)
        unseen = unseen_share(self.n) if self.is_share else 0.0
        pieces = Noise({stream: Scatter(pulls)}, unseen=unseen) if stream else None
        value = self.mean + correction
        return Estimate(value, math.hypot(error, unseen), self.n, sd, pieces, self._is_rare(value))

    def _is_rare(self, value: float) -> bool:
        """A share has an error for what was not seen, and needs no warning."""
        least = math.sqrt(self.pulls * max(RARE_SQUARES, RARE_DEVIATIONS**2 / self.n))
        return not self.is_share and self.largest > max(least, RARE_PULL * self.n * abs(value))


def _by_batch(samples: Floats, first: int) -> Floats:
    whole = len(samples) - len(samples) % BATCHES
    sums = samples[:whole].reshape(-1, BATCHES).sum(axis=0, dtype=np.float64)
    sums[: len(samples) - whole] += samples[whole:]
    return sums[(np.arange(BATCHES) - first) % BATCHES]
