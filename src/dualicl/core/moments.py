"""Streaming means with their standard errors."""

import math
from dataclasses import dataclass

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.records import Floats


@dataclass
class Moments:
    """Chan's pairwise update, which stays accurate when the spread is tiny beside the mean."""

    n: int = 0
    mean: float = 0.0
    squares: float = 0.0  # about the mean

    def add(self, samples: Floats) -> None:
        count = len(samples)
        mean = float(np.add.reduce(samples)) / count
        centred = samples - mean
        shift = mean - self.mean
        total = self.n + count
        self.squares += float(centred @ centred) + shift * shift * self.n * count / total
        self.mean += shift * count / total
        self.n = total

    def estimate(self) -> Estimate:
        sd = math.sqrt(self.squares / (self.n - 1))
        return Estimate(self.mean, sd / math.sqrt(self.n), self.n, sd)
