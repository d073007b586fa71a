"""Least squares with no intercept; with fewer examples than dimensions, the shortest solution."""

from typing import Literal

from dualicl.core.records import Floats
from dualicl.inference.shared.least_squares import least_squares_prediction
from dualicl.predictors.shared.regressor import Regressor


class LeastSquares(Regressor):
    kind: Literal["least_squares"] = "least_squares"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        return least_squares_prediction(x, y, query)
