"""One pass of stochastic gradient descent over the examples, in their order, from w = 0."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.core.spec import NonNegative, Positive
from dualicl.predictors.shared.regressor import Regressor


class Sgd(Regressor):
    """Each step descends (w·x - y)² + penalty·|w|² on one example."""

    kind: Literal["sgd"] = "sgd"
    #: The learning rate.
    rate: Positive
    #: The weight of |w|² in each step's loss.
    penalty: NonNegative = 0.0

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        w = np.zeros_like(query)
        for inputs, labels in zip(x.swapaxes(0, 1), y.T, strict=True):
            errors = np.vecdot(w, inputs) - labels
            w -= 2 * self.rate * (errors[:, None] * inputs + self.penalty * w)
        return np.vecdot(w, query)
