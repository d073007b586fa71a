"""What the tree learners share."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.predictors.shared.estimator import FitsEstimator


class FitsTrees(FitsEstimator):
    #: `signs` shows only the inputs' signs, which is all that the world `decision_trees` tests.
    inputs: Literal["values", "signs"] = "values"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        if self.inputs == "signs":
            x, query = np.heaviside(x, 0), np.heaviside(query, 0)
        return super().fit_predict(x, y, query, seed)
