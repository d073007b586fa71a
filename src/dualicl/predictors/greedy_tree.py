"""scikit-learn's regression tree, grown one best split at a time."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.spec import Count
from dualicl.predictors.shared.regressor import FitsTrees


class GreedyTree(FitsTrees):
    """It needs the extra `survey`, and is fitted afresh at every k."""

    kind: Literal["greedy_tree"] = "greedy_tree"
    #: The tree's greatest depth. By default, it grows until every leaf is pure.
    depth: Count | None = Field(None, le=4096)

    def estimator(self, examples: int, random: np.random.RandomState) -> Any:
        from sklearn.tree import DecisionTreeRegressor

        return DecisionTreeRegressor(max_depth=self.depth, random_state=random)
