"""Chan et al.'s (2022) sequences of labelled items, whatever the items look like."""

from functools import lru_cache
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Natural, NonNegative
from dualicl.worlds.base import World

MAX_CLASSES = 200_000
#: How often the query's class, and one other, appear in a bursty sequence.
BURST = 3


class ClassWorld(World):
    """Classes are numbered from 0 by falling frequency; the held-out ones come after them."""

    samples_on_device: ClassVar[bool] = False

    #: The number of classes in training.
    classes: Count = Field(ge=2, le=MAX_CLASSES)
    #: The number of further classes, which only `in_context` prompts show.
    held_out: Count = Field(ge=2, le=MAX_CLASSES)
    #: The share of sequences in which the query's class and one other appear three times each. In
    #: the rest all classes are independent.
    burstiness: NonNegative = Field(0.9, le=1)
    #: A class's frequency goes as its rank to the power of minus this; 0 makes all equal.
    zipf: NonNegative = Field(0.0, le=10)
    #: How many labels a class has. Each sequence picks one, and keeps to it.
    labels_per_class: Count = 1
    #: The number of labels, if classes are to share them in turn; a multiple of `labels_per_class`.
    #: By default, each class has its own.
    labels: Annotated[Count, Field(ge=2)] | None = None
    #: Draws the classes. It does not follow the study's seed.
    seed: Natural = 0

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        own = self.classes * self.labels_per_class
        if self.labels and (self.labels > own or self.labels % self.labels_per_class):
            raise BadKeyError(
                "labels", f"must be a multiple of labels_per_class, and at most {own:,}"
            )
        if self.label_count > MAX_CLASSES:
            raise BadKeyError(
                "labels_per_class", f"{own:,} labels are past the limit of {MAX_CLASSES:,}"
            )
        return self

    @property
    def label_count(self) -> int:
        return self.labels or self.classes * self.labels_per_class

    @property
    def item_size(self) -> int:
        raise NotImplementedError

    @property
    def signature(self) -> Signature:
        return Signature(self.item_size, None, self.label_count)

    def items(self, draws: Draws, classes: Array) -> Floats:
        """One item of each of `classes`, along a new last axis."""
        raise NotImplementedError

    def labels_of(self, draws: Draws, classes: Array) -> Array:
        """For (sequences, n) trained classes."""
        choice = draws.generator.integers(self.labels_per_class, size=classes.shape)
        first_place = (classes[:, :, None] == classes[:, None]).argmax(axis=-1)
        choice = np.take_along_axis(choice, first_place, axis=1)
        return (classes * self.labels_per_class + choice) % self.label_count

    def sample_classes(self, draws: Draws, count: int, length: int) -> Array:
        edges = _cumulative_shares(self.classes, self.zipf)
        classes = _class_at(edges, draws.uniform(count, length))
        query = classes[:, -1]
        # A draw from the other classes: it skips the query's part of the unit interval.
        start, share = edges[query], edges[query + 1] - edges[query]
        spot = draws.uniform(count) * (1 - share)
        other = _class_at(edges, spot + share * (spot >= start))
        shots = min(BURST, (length - 1) // 2)
        bursty = draws.uniform(count) < self.burstiness
        classes[bursty, : 2 * shots] = np.stack([query, other], axis=1)[bursty].repeat(shots, 1)
        classes[:, :-1] = draws.generator.permuted(classes[:, :-1], axis=1)
        return classes

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        classes = self.sample_classes(draws, count, length)
        labels = self.labels_of(draws, classes)
        return Sample(self.items(draws, classes), labels, labels)


@lru_cache(maxsize=4)
def _cumulative_shares(classes: int, exponent: float) -> Floats:
    totals = np.cumsum([0, *np.arange(1.0, classes + 1) ** -exponent])
    return totals / totals[-1]


def _class_at(edges: Floats, spots: Floats) -> Array:
    return np.searchsorted(edges[1:-1], spots, side="right")
