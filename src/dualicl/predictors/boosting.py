"""Gradient-boosted trees from XGBoost. The defaults are that library's."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.spec import Count, Positive
from dualicl.predictors.shared.regressor import FitsTrees


class Boosting(FitsTrees):
    """It needs the extra `survey`, and is fitted afresh at every k."""

    kind: Literal["boosting"] = "boosting"
    #: How many trees are grown.
    trees: Count = Field(100, le=100_000)
    #: The greatest depth of a tree.
    depth: Count = Field(6, le=4096)
    #: The learning rate, by which each tree's contribution is multiplied.
    lr: Positive = Field(0.3, le=1)

    libraries = ("sklearn", "xgboost")

    @property
    def seconds_per_answer(self) -> float:
        return 2.5e-4 * self.trees

    def estimator(self, examples: int, random: np.random.RandomState) -> Any:
        from xgboost import XGBRegressor

        return XGBRegressor(
            n_estimators=self.trees, max_depth=self.depth, learning_rate=self.lr, n_jobs=1
        )
