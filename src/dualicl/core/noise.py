"""The Monte Carlo error of a number, kept in pieces so that numbers which share it can be paired.

Prompts fall into fixed batches, and each batch's deviation from the number is kept; so is each
seed's. Deviations add and scale as the numbers do. What two numbers have in common then cancels in
their difference, and the deviations that remain give its standard error.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dualicl.core.records import Floats

BATCHES = 64


class BatchDeviations(NamedTuple):
    """Of independent batches or seeds, scaled so that their squares sum to a variance."""

    sizes: Floats = np.zeros(0)
    #: One less than their number, for each task.
    freedom: float = math.inf

    @classmethod
    def of_sums(cls, sums: Floats, count: float) -> "BatchDeviations":
        """`sums` are of each group's deviations from the mean of all `count` samples."""
        groups = len(sums)
        return (
            cls(sums * math.sqrt(groups / (groups - 1)) / count, groups - 1)
            if groups > 1
            else cls()
        )

    @property
    def variance(self) -> float:
        return float(self.sizes @ self.sizes)

    def half_width(self, tail: float | None) -> float:
        """Several tasks' deviations, side by side, have more freedom (Satterthwaite, 1946)."""
        variance, freedom = self.variance, self.freedom
        if (
            tail
            and variance
            and len(self.sizes) > freedom + 1
            and not len(self.sizes) % (freedom + 1)
        ):
            shares = (self.sizes.reshape(-1, int(freedom) + 1) ** 2).sum(axis=1) / variance
            freedom /= float(shares @ shares)
        return quantile(tail, freedom) * math.sqrt(variance)

    def times(self, factor: float) -> "BatchDeviations":
        return BatchDeviations(factor * self.sizes, self.freedom)

    def plus(self, other: "BatchDeviations") -> "BatchDeviations":
        short, long = sorted((self.sizes, other.sizes), key=len)
        sizes = long.copy()
        sizes[: len(short)] += short
        return BatchDeviations(sizes, min(self.freedom, other.freedom))


class VarianceComponents(NamedTuple):
    """The error that comes from one stream of random numbers."""

    prompts: BatchDeviations
    #: Of trained models or, in text, of sets of demonstrations.
    seeds: BatchDeviations = BatchDeviations()
    #: In text, the noise of single answers, which is in both of the above and counts once.
    overlap: BatchDeviations = BatchDeviations()

    def half_width(self, tail: float | None) -> float:
        # Each variance has its own quantile (Banerjee, 1961), which is safe with few seeds.
        prompts, seeds, overlap = (deviations.half_width(tail) ** 2 for deviations in self)
        return math.sqrt(prompts + max(seeds - overlap, 0.0))


class Noise(NamedTuple):
    #: By the name of the stream. How two streams are related is unknown, so their errors add up.
    streams: Mapping[str, VarianceComponents] = {}
    #: A standard error that came without its pieces. It adds up too.
    unpaired: float = 0.0
    #: For a share: what outcomes too rare to have been seen may add.
    unseen: float = 0.0

    def half_width(self, tail: float | None = None) -> float:
        """The distance that the error passes, in one direction, with the chance `tail`.

        Without a `tail`, the standard error.
        """
        normal = quantile(tail, math.inf)
        seen = sum(parts.half_width(tail) for parts in self.streams.values())
        return math.hypot(seen + normal * self.unpaired, normal * self.unseen)

    def times(self, factor: float) -> "Noise":
        streams = {
            name: VarianceComponents(*(deviations.times(factor) for deviations in parts))
            for name, parts in self.streams.items()
        }
        return Noise(streams, abs(factor) * self.unpaired, abs(factor) * self.unseen)

    def plus(self, other: "Noise") -> "Noise":
        streams = {**self.streams, **other.streams}
        for name in self.streams.keys() & other.streams.keys():
            streams[name] = VarianceComponents(
                *map(BatchDeviations.plus, self.streams[name], other.streams[name])
            )
        return Noise(streams, self.unpaired + other.unpaired, max(self.unseen, other.unseen))

    def stored(self) -> dict[str, Any]:
        """As plain data, which `restored` reads."""
        streams = [
            {"name": name}
            | {key: {"pulls": p.sizes, "freedom": p.freedom} for key, p in parts._asdict().items()}
            for name, parts in self.streams.items()
        ]
        return {"streams": streams, "unpaired": self.unpaired, "unseen": self.unseen}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Noise":
        def deviations(part: Mapping[str, Any]) -> BatchDeviations:
            return BatchDeviations(np.asarray(part["pulls"], dtype=np.float64), part["freedom"])

        streams = {
            stream["name"]: VarianceComponents(
                *(deviations(stream[key]) for key in VarianceComponents._fields)
            )
            for stream in stored["streams"]
        }
        return cls(streams, stored["unpaired"], stored["unseen"])


def side_by_side(noises: Sequence[Noise]) -> Noise:
    """Of a sum of independent numbers, each of which has one stream."""
    names, components = zip(
        *(item for noise in noises for item in noise.streams.items()), strict=True
    )
    joined = (
        BatchDeviations(
            np.concatenate([deviations.sizes for deviations in parts]),
            min(deviations.freedom for deviations in parts),
        )
        for parts in zip(*components, strict=True)
    )
    return Noise(
        {" ".join(names): VarianceComponents(*joined)}, unseen=max(n.unseen for n in noises)
    )


def unseen_share(count: int) -> float:
    """An error for a share of `count` samples, such that a 99% interval covers the shares that
    could have given none: up to about 5 / `count`.
    """
    return 2 / (count + 4)


@lru_cache(maxsize=4096)
def quantile(tail: float | None, freedom: float) -> float:
    """Student's t with `tail` above it; 1 without a `tail`."""
    if tail is None:
        return 1.0
    from scipy.special import ndtri, stdtrit

    return -float(stdtrit(freedom, tail) if math.isfinite(freedom) else ndtri(tail))
