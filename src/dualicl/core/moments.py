"""Streaming means with their standard errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats


class Estimate(NamedTuple):
    """A mean over `n` prompts. The defaults describe an exact value."""

    value: float
    stderr: float = 0.0
    n: int = 0
    sd: float = 0.0  # across prompts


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
