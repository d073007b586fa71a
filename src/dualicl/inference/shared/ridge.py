"""Ridge regression from sufficient statistics."""

from collections.abc import Iterator

import numpy as np

from dualicl.core.blocks import Prompts, Sequences
from dualicl.core.exact import decimals, digits, digits_for
from dualicl.core.prediction import PointPrediction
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


def ridge_predictions(prompts: Prompts, penalty: float) -> Iterator[PointPrediction]:
    """At each k, what the minimiser of |Xw - y|² + penalty·|w|² gives the query."""
    # Bounds the norm of (I + G / penalty)⁻¹, which more examples only lower.
    ceiling = np.ones(prompts.query(0).shape[1])
    for statistics in prompts.statistics():
        if not isinstance(prompts, Sequences):  # then no k extends the one before it
            ceiling[:] = 1
        tolerance = TOLERANCE_PER_DIMENSION * len(statistics.query)
        with np.errstate(all="ignore"):
            w = _weights(statistics, penalty)
            prediction = np.einsum("ip,ip->p", statistics.query, w)
            squares = 1 + gram_diagonal(statistics) / penalty
            error = EPSILON * _cancellation(statistics, penalty, squares, w, prediction)
            doubtful = np.flatnonzero(exceeds(error * squares.max(axis=0) * ceiling, tolerance))
            if len(doubtful):
                scales, inverse = scaled_inverse(statistics.of(doubtful), 1 / penalty)
                off = exceeds(error[doubtful] * condition(scales, inverse), tolerance)
                ceiling[doubtful[~off]] = np.einsum("iip,ip->p", inverse, 1 / scales)[~off]
                doubtful = doubtful[off]
        if len(doubtful):
            worst = float(squares[:, doubtful].max())
            with digits(digits_for(worst * worst)):
                exact = statistics.exact(doubtful)
                w[:, doubtful] = precise = _weights(exact, decimals(penalty))
                prediction[doubtful] = np.einsum("ip,ip->p", exact.query, precise)
        yield _linear(prediction, w)


def _linear(prediction: Floats, w: Floats) -> PointPrediction:
    return PointPrediction(prediction, slopes=lambda _: w)


def _cancellation(
    statistics: Statistics, penalty: float, squares: Floats, w: Floats, prediction: Floats
) -> Floats:
    """Rounding is relative to the labels and to the terms of x·w, which can dwarf their sums."""
    fit, terms = np.sqrt(np.einsum("ip,ip,ip->p", squares, w, w)), lengths(statistics.query * w)
    labels = np.sqrt(statistics.yy / penalty * (1 - 1 / squares.max(axis=0)))
    size = np.abs(prediction) + fit * np.sqrt(penalty / np.maximum(statistics.k, 1))
    return np.fmax(labels / fit, 1) * np.fmax(terms / size, 1)


def exact_ridge_prediction(exact: Statistics, penalty: float) -> Floats:
    return np.einsum("ip,ip->p", exact.query, _weights(exact, decimals(penalty))).astype(float)


def _weights(statistics: Statistics, penalty: Array) -> Array:
    return solve_shifted(statistics.gram, 1 / penalty, statistics.xy[:, None] / penalty)[:, 0]
