"""The pass of `sgd` in its dual form: attention from the query to the examples' error signals."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.core.spec import Positive
from dualicl.nn.unnormalised import dual_layer
from dualicl.predictors.shared.regressor import Regressor


class DualForm(Regressor):
    kind: Literal["dual_form"] = "dual_form"
    #: The learning rate.
    rate: Positive

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        count, k, d = x.shape
        start, signals = np.zeros((1, d)), np.zeros((count, k, 1))
        for i in range(k):
            output = dual_layer(start, x[:, :i], signals[:, :i], x[:, i, None])[:, 0, 0]
            signals[:, i, 0] = -2 * self.rate * (output - y[:, i])
        return dual_layer(start, x, signals, query[:, None])[:, 0, 0]
