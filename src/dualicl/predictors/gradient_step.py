"""One step of gradient descent on all the examples at once."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.predictors.shared.one_step import OneStep


class GradientStep(OneStep):
    kind: Literal["gradient_step"] = "gradient_step"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        _, k, d = x.shape
        start = self.first_weights(d)
        w = start - self.step_size(k, seed) * np.einsum("pe,pei->pi", x @ start - y, x)
        return np.vecdot(w, query)
