"""One-dimensional searches."""

import math
from collections.abc import Callable

import numpy as np

from dualicl.core.records import Floats

SEARCH_LIMIT = 10**100
GRID = np.linspace(0, 1, 129)
REFINEMENTS = 3


def first_k(holds: Callable[[int], bool]) -> float:
    """The least k ≥ 1 for a condition that stays true once it is; inf if there is none."""
    high = 1
    while not holds(high):
        if high > SEARCH_LIMIT:
            return math.inf
        high *= 2
    low = high // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return float(high)


def least(function: Callable[[Floats], Floats], low: float, high: float) -> float:
    """The least value on a grid that closes in on its best point. It is always attained."""
    for _ in range(REFINEMENTS):
        points = low + (high - low) * GRID
        values = function(points)
        best = int(values.argmin())
        low, high = points[max(best - 1, 0)], points[min(best + 1, len(GRID) - 1)]
    return float(values[best])
