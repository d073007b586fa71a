"""The mean label of the examples nearest to the query."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.core.spec import Count
from dualicl.predictors.shared.regressor import Regressor


class NearestNeighbours(Regressor):
    kind: Literal["nearest_neighbours"] = "nearest_neighbours"
    #: How many of the nearest examples count. A prompt with fewer uses them all.
    neighbours: Count = 3
    #: How the neighbours' labels are weighted.
    weights: Literal["uniform", "inverse_squared_distance"] = "uniform"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        squared = ((x - query[:, None]) ** 2).sum(axis=-1)
        nearest = np.argsort(squared, axis=1, kind="stable")[:, : self.neighbours]
        squared, labels = (np.take_along_axis(part, nearest, axis=1) for part in (squared, y))
        weights = np.ones_like(squared)
        if self.weights == "inverse_squared_distance":
            # Relative to the nearest, so that examples equal to the query take all the weight.
            np.divide(squared[:, :1], squared, out=weights, where=squared > 0)
        return np.average(labels, axis=1, weights=weights)
