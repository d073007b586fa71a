"""Takes the mean of y·x for w, which is unbiased when inputs have unit covariance."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.predictors.shared.regressor import Regressor


class Averaging(Regressor):
    kind: Literal["averaging"] = "averaging"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        return np.einsum("pi,pi->p", query, np.einsum("pei,pe->pi", x, y)) / y.shape[1]
