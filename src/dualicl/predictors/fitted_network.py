"""A two-layer ReLU network, fitted to the prompt by full-batch Adam from a random start."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.spec import Count, Positive
from dualicl.predictors.shared.regressor import FitsEstimator


class FittedNetwork(FitsEstimator):
    """It needs the extra `survey`, and is fitted afresh at every k."""

    kind: Literal["fitted_network"] = "fitted_network"
    #: The number of hidden units.
    hidden: Count = Field(100, le=16_384)
    #: The steps of Adam.
    steps: Count = Field(100, le=10**6)
    #: The learning rate.
    lr: Positive = 5e-3

    stops_early = True

    @property
    def seconds_per_answer(self) -> float:
        return 2.5e-4 * self.steps

    def estimator(self, examples: int, random: np.random.RandomState) -> Any:
        from sklearn.neural_network import MLPRegressor

        return MLPRegressor(
            hidden_layer_sizes=(self.hidden,),
            alpha=0,
            batch_size=examples,
            learning_rate_init=self.lr,
            max_iter=self.steps,
            n_iter_no_change=self.steps,
            shuffle=False,
            random_state=random,
        )
