"""Streaming means with their errors."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BATCHES, BatchDeviations, Noise, VarianceComponents, unseen_share
from dualicl.core.records import Array, Floats

#: A tail is heavy if one prompt holds this share of the squared deviations, and is this many times
#: the median batch's mean. A product of two χ² variables, as an ordinary loss is, gets there in
#: under one sample in a thousand, at any size.
HEAVY_SQUARES, HEAVY_RATIO = 0.2, 1000
#: About the standard error of a tail index that is fitted to one prompt.
INDEX_ERROR = 0.5
#: In units of a wrong answer's loss: a prompt's loss that has no ceiling in sight, and rounding.
UNBOUNDED, ROUNDING = 100, 1e-16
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
    is_weighted: bool = False
    #: Of all samples, also those that `n` leaves out, so that the rest stay paired.
    places: int = 0

    def add(
        self,
        samples: Array,
        weights: Floats | None = None,
        control: Floats | None = None,
        *,
        is_designed: bool = False,
        is_extra: bool = False,
        skips_nan: bool = False,
    ) -> None:
        """Under quasi-Monte Carlo only the batches are independent. `n` leaves out extra ones.

        A `control` has the mean 0 without the weights. It is taken off the mean, not the spread.
        """
        self.is_designed, self.is_weighted = is_designed, weights is not None
        weights, count = np.ones(len(samples)) if weights is None else weights, len(samples)
        if skips_nan:
            known = ~np.isnan(samples)
            samples, weights = np.nan_to_num(samples), weights * known
            count = int(known.sum())
        if weights.any():
            self._add(samples, weights, control)
        self.n += 0 if is_extra else count
        self.places += len(samples)

    def _add(self, samples: Array, weights: Floats, control: Floats | None) -> None:
        self.is_share = samples.dtype == bool
        by_batch = partial(_in_turns if self.is_designed else _at_random, first=self.places)
        masses = by_batch(weights)
        before, mass = float(self.masses.sum()), float(np.add.reduce(weights))
        mean = (before * self.mean + float(np.add.reduce(weights * samples))) / (before + mass)
        centred, shift = samples - mean, mean - self.mean
        deviations = weights * centred
        self.squares += float(deviations @ centred) + shift * shift * before
        recentring = -shift * self.masses
        self.raw.add(deviations, by_batch(deviations) + recentring)
        if control is not None or self.controlled:
            deviations -= 0 if control is None else control
            self.controlled = self.controlled or _Tally()
            self.controlled.add(deviations, by_batch(deviations) + recentring)
        self.mean = mean
        self.masses += masses

    def estimate(self, stream: str = "", miss: float = 1.0, may_hide: bool = False) -> Estimate:
        """It is paired with those of the same `stream`, if that is named.

        `miss` is about what a wholly wrong answer scores. Where the tail is heavy, or `may_hide`
        such answers that would dwarf the mean, the error allows for as many as could go unseen.
        """
        mass = float(self.masses.sum())
        sd = math.sqrt(self.squares / mass * self.n / (self.n - 1))
        tally, value = self.raw, self.mean
        deviations = BatchDeviations.of_sums(tally.sums[: self.places], mass)
        if self.controlled:
            correction = float(self.controlled.sums.sum()) / mass
            left = BatchDeviations.of_sums(self.controlled.sums - correction * self.masses, mass)
            # It fails a predictor that is far from linear in the query, and a risk is not negative.
            if left.variance <= HARMFUL * deviations.variance and (value + correction) * value >= 0:
                tally, value, deviations = self.controlled, value + correction, left
        is_plain = not (self.is_designed or self.is_weighted)
        error = sd / math.sqrt(self.n) if is_plain else math.sqrt(deviations.variance)
        index = self._tail_index() if tally.largest > ROUNDING * miss else 0.0
        ceiling = max(miss, tally.largest)
        # What unseen prompts may score: for a Pareto tail, its mass up to the ceiling.
        hidden = index and ceiling * (tally.largest / ceiling) ** (1 / index)
        if self.is_share or (may_hide and 10 * self.n * value < miss):
            hidden = 1.0 if self.is_share else ceiling
        unseen = unseen_share(self.n) * hidden
        pieces = Noise({stream: VarianceComponents(deviations)}, unseen=unseen) if stream else None
        rare = bool(index) and tally.largest > UNBOUNDED * miss
        return Estimate(value, math.hypot(error, unseen), self.n, sd, pieces, rare)

    def _tail_index(self) -> float:
        """0 unless the tail is heavy. The largest of m sums is about m^index times the median."""
        raw, filled = self.raw, self.masses > 0
        usual = float(np.median(np.abs(self.mean + raw.sums[filled] / self.masses[filled])))
        # Where the tail was drawn on purpose, a prompt must also carry half of the mean.
        ratio = max(HEAVY_RATIO, self.is_weighted * self.n)
        if raw.largest <= max(math.sqrt(HEAVY_SQUARES * raw.squares), ratio * usual):
            return 0.0
        if not usual:
            return math.inf
        batches = int(filled.sum())
        return max(1, math.log(raw.largest * batches / self.n / usual, batches) + INDEX_ERROR)


def _in_turns(samples: Floats, first: int) -> Floats:
    """The batches' sums under quasi-Monte Carlo, where sample i is in batch i mod `BATCHES`."""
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
