"""Streaming means with their errors."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BATCHES, Noise, Pulls, Scatter, unseen_share
from dualicl.core.records import Array, Floats

#: A mean is `rare` if one prompt lies this many standard deviations out, holds this share of the
#: squared deviations, and moves the mean by this share of itself.
RARE_DEVIATIONS, RARE_SQUARES, RARE_PULL = 10, 0.2, 3e-3
#: A control that multiplies the variance by more than this is dropped.
HARMFUL = 2


@dataclass
class _Tally:
    """Of weighted deviations from the running mean."""

    sums: Floats = field(default_factory=lambda: np.zeros(BATCHES))  # of each batch
    squares: float = 0.0
    largest: float = 0.0

    def add(self, deviations: Floats, by_batch: Floats) -> None:
        self.sums += by_batch
        self.squares += float(deviations @ deviations)
        self.largest = max(self.largest, float(deviations.max()), -float(deviations.min()))


@dataclass
class Moments:
    """Chan's pairwise update, which stays accurate when the spread is tiny beside the mean.

    Samples that are booleans make a share.
    """

    n: int = 0
    mean: float = 0.0  # of the samples as they are
    squares: float = 0.0  # about the mean
    masses: Floats = field(default_factory=lambda: np.zeros(BATCHES))  # each batch's weight
    raw: _Tally = field(default_factory=_Tally)
    controlled: _Tally | None = None
    is_share: bool = False
    is_designed: bool = False
    #: Samples that were left out. They keep their places, so that the rest stay paired.
    skipped: int = 0

    def add_known(self, samples: Array) -> None:
        """Of independent samples, those that are not NaN."""
        known = ~np.isnan(samples)
        if known.any():
            self._add(np.where(known, samples, samples[known][0]), known.astype(np.float64), None)
        self.n += int(known.sum())
        self.skipped += int((~known).sum())

    def add(
        self, samples: Array, weights: Floats | None = None, control: Floats | None = None
    ) -> None:
        """Samples with `weights` are of a designed sample, where only the batches are independent.

        Their `control` has the mean 0. It is taken off the mean, but not off the spread.
        """
        self.is_designed = weights is not None
        self._add(samples, np.ones(len(samples)) if weights is None else weights, control)
        self.n += len(samples)

    def _add(self, samples: Array, weights: Floats, control: Floats | None) -> None:
        self.is_share = samples.dtype == bool
        by_batch = partial(
            _in_turns if self.is_designed else _at_random, first=self.n + self.skipped
        )
        masses = by_batch(weights)
        before, mass = float(self.masses.sum()), float(np.add.reduce(weights))
        mean = float(np.add.reduce(weights * samples)) / mass
        centred = samples - mean
        deviations = weights * centred
        shift, share = mean - self.mean, mass / (before + mass)
        self.squares += float(deviations @ centred) + shift * shift * before * share
        recentring = shift * ((1 - share) * masses - share * self.masses)
        self.raw.add(deviations, by_batch(deviations) + recentring)
        if control is not None:
            deviations -= weights * control
            self.controlled = self.controlled or _Tally()
            self.controlled.add(deviations, by_batch(deviations) + recentring)
        self.mean += shift * share
        self.masses += masses

    def estimate(self, stream: str = "") -> Estimate:
        """It is paired with those of the same `stream`, if that is named."""
        mass = float(self.masses.sum())
        sd = math.sqrt(self.squares / mass * self.n / (self.n - 1))
        tally, value = self.raw, self.mean
        pulls = Pulls.of_sums(tally.sums[: self.n + self.skipped], mass)
        if self.controlled:
            correction = float(self.controlled.sums.sum()) / mass
            left = Pulls.of_sums(self.controlled.sums - correction * self.masses, mass)
            # It fails a predictor that is far from linear in the query, and a risk is not negative.
            if left.variance <= HARMFUL * pulls.variance and (value + correction) * value >= 0:
                tally, value, pulls = self.controlled, value + correction, left
        error = math.sqrt(pulls.variance) if self.is_designed else sd / math.sqrt(self.n)
        unseen = unseen_share(self.n) if self.is_share else 0.0
        pieces = Noise({stream: Scatter(pulls)}, unseen=unseen) if stream else None
        rare = self._is_rare(tally, value)
        return Estimate(value, math.hypot(error, unseen), self.n, sd, pieces, rare)

    def _is_rare(self, tally: _Tally, value: float) -> bool:
        """A share has an error for what was not seen, and needs no warning."""
        least = math.sqrt(tally.squares * max(RARE_SQUARES, RARE_DEVIATIONS**2 / self.n))
        return not self.is_share and tally.largest > max(least, RARE_PULL * self.n * abs(value))


def _in_turns(samples: Floats, first: int) -> Floats:
    """The batches' sums in a designed sample, where sample i belongs to batch i mod `BATCHES`."""
    whole = len(samples) - len(samples) % BATCHES
    sums = samples[:whole].reshape(-1, BATCHES).sum(axis=0, dtype=np.float64)
    sums[: len(samples) - whole] += samples[whole:]
    return sums[(np.arange(BATCHES) - first) % BATCHES]


def _at_random(samples: Floats, first: int) -> Floats:
    """The same for other samples, which may come from a file in some order."""
    return np.asarray(np.bincount(_batches(first, len(samples)), samples, BATCHES), np.float64)


@lru_cache(maxsize=4)
def _batches(first: int, count: int) -> Array:
    """Fixed by each sample's number alone. The first ones get a batch each."""
    drawn = np.random.Generator(np.random.PCG64(0).advance(first)).random(count)
    numbers = np.arange(first, first + count)
    return np.where(numbers < BATCHES, numbers, (drawn * BATCHES).astype(np.int64))
