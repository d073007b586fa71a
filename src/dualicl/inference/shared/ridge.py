"""Ridge regression from sufficient statistics."""

import numpy as np

from dualicl.core.exact import decimals, digits, digits_for
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics
from dualicl.inference.shared.rounding import (
    EPSILON,
    condition,
    exceeds,
    gram_diagonal,
    lengths,
    scaled_inverse,
)
from dualicl.inference.shared.solve import solve_shifted

#: The relative error allowed grows with d, as the loss from the default penalty does while k < d.
TOLERANCE_PER_DIMENSION = 3e-9


def ridge_prediction(statistics: Statistics, penalty: float) -> Floats:
    """At each query, the minimiser of |Xw - y|² + penalty·|w|²."""
    tolerance = TOLERANCE_PER_DIMENSION * len(statistics.query)
    with np.errstate(all="ignore"):
        w = _weights(statistics, penalty)
        prediction = np.einsum("ip,ip->p", statistics.query, w)
        squares = 1 + gram_diagonal(statistics) / penalty
        # Rounding is relative to the labels and the terms of x·w, which can dwarf their sums.
        fit, terms = lengths(np.sqrt(squares) * w), lengths(statistics.query * w)
        labels = np.sqrt(statistics.yy / penalty) * np.sqrt(1 - 1 / squares.max(axis=0))
        size = np.abs(prediction) + fit * np.sqrt(penalty / np.maximum(statistics.k, 1))
        cancelled = np.fmax(labels / fit, 1) * np.fmax(terms / size, 1)
        loss = squares.max(axis=0) * cancelled
        suspects = np.flatnonzero(exceeds(EPSILON * loss, tolerance))
        if not len(suspects):
            return prediction
        sharper = condition(*scaled_inverse(statistics.of(suspects), 1 / penalty))
        doubtful = suspects[exceeds(EPSILON * sharper * cancelled[suspects], tolerance)]
    if len(doubtful):
        worst = float(squares[:, doubtful].max())
        with digits(digits_for(worst * worst)):
            prediction[doubtful] = exact_ridge_prediction(statistics.exact(doubtful), penalty)
    return prediction


def exact_ridge_prediction(exact: Statistics, penalty: float) -> Floats:
    return np.einsum("ip,ip->p", exact.query, _weights(exact, decimals(penalty))).astype(float)


def _weights(statistics: Statistics, penalty: Array) -> Array:
    return solve_shifted(statistics.gram, 1 / penalty, statistics.xy[:, None] / penalty)[:, 0]
