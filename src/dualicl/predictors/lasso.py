"""scikit-learn's Lasso, with no intercept."""

from typing import Any, Literal

import numpy as np

from dualicl.core.spec import Positive
from dualicl.predictors.shared.regressor import FitsEstimator

#: A small alpha with fewer examples than dimensions converges slowly.
MAX_ITERATIONS = 100_000


class Lasso(FitsEstimator):
    """Minimises |Xw - y|² / 2k + alpha·|w|₁. It needs the extra `survey`."""

    kind: Literal["lasso"] = "lasso"
    #: The weight of the penalty.
    alpha: Positive = 0.01

    def estimator(self, examples: int, random: np.random.RandomState) -> Any:
        from sklearn import linear_model

        return linear_model.Lasso(self.alpha, fit_intercept=False, max_iter=MAX_ITERATIONS)
