"""Random numbers behind one small interface, so that a sampler also runs on a GPU.

A world that draws only through these methods, and computes with `xp`, works unchanged with
the torch version that training hands it.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from dualicl.core.records import Array


class Stream(IntEnum):
    """Keeps the uses of one seed independent: no test prompt is ever a training sequence."""

    PROMPTS = 0
    TRAINING = 1
    INITIALISATION = 2
    EVALUATION = 3
    WORLD = 4
    SHUFFLING = 5


class Draws:
    """Draws NumPy arrays. `generator` is there for distributions that are not listed."""

    xp: Any = np

    def __init__(self, seed: int, *stream: int) -> None:
        self.generator = np.random.Generator(
            np.random.SFC64(np.random.SeedSequence(seed, spawn_key=stream))
        )

    def normal(self, *shape: int) -> Array:
        return self.generator.standard_normal(shape)

    def uniform(self, *shape: int) -> Array:
        return self.generator.random(shape)

    def constant(self, values: Sequence[Any]) -> Array:
        """Nested tuples of floats as an array that lives where the draws do."""
        return np.array(values, dtype=np.float64)

    def categorical(self, weights: Sequence[float], *shape: int) -> Array:
        """Indices drawn in proportion to `weights`."""
        edges = np.cumsum(weights)
        inner_edges = self.constant(tuple(edges[:-1] / edges[-1]))
        return self.xp.searchsorted(inner_edges, self.uniform(*shape), side="right")
