"""Chan et al.'s sequences with Reddy's (2023) items: each class is a Gaussian about a mean."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from dualicl.core.draws import Draws, Stream
from dualicl.core.records import Array, Floats
from dualicl.core.spec import Count, NonNegative
from dualicl.worlds.shared.classes import MAX_CLASSES, ClassWorld


class GaussianClasses(ClassWorld):
    """Means are standard normal, and so is an item, whatever its `variation`."""

    kind: Literal["gaussian_classes"] = "gaussian_classes"
    #: The dimension of an item.
    d: Count = Field(le=128)
    #: The standard deviation within a class, as a share of that between classes.
    variation: NonNegative = 0.1
    held_out: Count = Field(1000, ge=2, le=MAX_CLASSES)

    @property
    def item_size(self) -> int:
        return self.d

    def items(self, draws: Draws, classes: Array) -> Floats:
        means = _means(self.seed, self.classes + self.held_out, self.d)[classes]
        return (means + self.variation * draws.normal(*means.shape)) / np.hypot(1, self.variation)


@lru_cache(maxsize=4)
def _means(seed: int, classes: int, d: int) -> Floats:
    return Draws(seed, Stream.WORLD).normal(classes, d)
