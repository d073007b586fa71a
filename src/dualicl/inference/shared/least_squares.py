"""Least squares and ridge on each prefix of a prompt."""

from collections.abc import Iterator

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Floats

#: Singular values below this share of the largest are rounding, as where inputs lie in a subspace.
RANK_TOLERANCE = 1e-10


def least_squares_weights(x: Floats, y: Floats, penalty: float = 0.0) -> Floats:
    """The (prompts, d) minimisers of |Xw - y|² + penalty·|w|²; the shortest, if there are many.

    It decomposes X itself: the Gram matrix would square a condition number that is huge at k = d.
    """
    left, values, right = np.linalg.svd(x, full_matrices=False)
    kept = values > RANK_TOLERANCE * values[:, :1]
    gains = np.divide(values, values**2 + penalty, out=np.zeros_like(values), where=kept)
    return np.einsum("pr,pri->pi", gains * np.einsum("per,pe->pr", left, y), right)


def predict_least_squares(prompts: Sequences, penalty: float = 0.0) -> Iterator[Prediction]:
    for k in prompts.ks:
        w = least_squares_weights(prompts.x[:, :k], prompts.y[:, :k], penalty)
        yield PointPrediction(np.einsum("pi,pi->p", prompts.x[:, k], w))
