"""A measured number with its standard error, and all the arithmetic that is done on such."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from dualicl.core.records import Row


class Estimate(NamedTuple):
    """A mean over `n` prompts. The defaults describe an exact value.

    Estimates may share their prompts, and do not record how. So where two meet, the error is the
    one at their least favourable correlation; and `n` and `sd` describe nothing any more.
    """

    value: float
    stderr: float = 0.0
    n: int = 0
    sd: float = 0.0  # across prompts

    @classmethod
    def of_row(cls, row: Row) -> "Estimate":
        """A column that is empty, as for a published curve or a fact, counts as 0."""
        return cls(*(row.get(name) or default for name, default in cls(0.0)._asdict().items()))

    def times(self, factor: float) -> "Estimate":
        return Estimate(factor * self.value, abs(factor) * self.stderr)

    def plus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.stderr + other.stderr)

    def minus(self, other: "Estimate") -> "Estimate":
        return self.plus(other.times(-1))

    def absolute(self) -> "Estimate":
        return self.times(math.copysign(1, self.value))

    def log_ratio(self, other: "Estimate") -> "Estimate":
        """log(self / other) of two positive estimates, by the delta method."""
        error = self.stderr / self.value + other.stderr / other.value
        return Estimate(math.log(self.value / other.value), error)

    def share_with(self, other: "Estimate") -> "Estimate":
        """self / (self + other) of two that are not negative, by the delta method."""
        total = self.value + other.value
        error = (self.stderr * other.value + other.stderr * self.value) / total**2
        return Estimate(self.value / total, error)


def mean_over_k(parts: Sequence[Estimate]) -> Estimate:
    """All k share their prompts, so averaging is not let shrink the error."""
    return Estimate(fmean(part.value for part in parts), fmean(part.stderr for part in parts))


def mean_over_seeds(parts: Sequence[Estimate]) -> Estimate:
    """Of two or more models. They share their prompts, so the prompts' error counts whole, and
    the error from the spread between the seeds is added to it.
    """
    values = [part.value for part in parts]
    from_prompts = fmean(part.stderr**2 for part in parts)
    error = math.sqrt(from_prompts + variance(values) / len(values))
    return Estimate(fmean(values), error, parts[0].n, _pooled_sd(parts))


def mean_over_tasks(parts: Sequence[Estimate]) -> Estimate:
    """Each has prompts of its own. The tasks are fixed, so their differences are no error."""
    return Estimate(
        fmean(part.value for part in parts),
        math.hypot(*(part.stderr for part in parts)) / len(parts),
        sum(part.n for part in parts),
        _pooled_sd(parts),
    )


def _pooled_sd(parts: Sequence[Estimate]) -> float:
    return math.sqrt(fmean(part.sd**2 for part in parts))
