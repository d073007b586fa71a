"""Baselines that fit themselves to the real-valued examples of each prompt."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.core.setup import Setup
from dualicl.predictors.base import Predict, Predictor


class Regressor(Predictor):
    """Predicts 0 where there are no examples."""

    @model_validator(mode="after")
    def _check_real(self, info: Any) -> Self:
        if info.context:
            info.context.world.signature.require_real(self.kind)
        return self

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        """Answers to the (prompts, d) queries, from (prompts, k, d) and (prompts, k) examples."""
        raise NotImplementedError

    def build(self, setup: Setup) -> Predict:
        def predict(prompts: Sequences) -> Iterator[Prediction]:
            x, y = prompts.x, prompts.y
            for k in prompts.ks:
                if k == 0:
                    yield PointPrediction(np.zeros(len(x)))
                else:
                    yield PointPrediction(self.fit_predict(x[:, :k], y[:, :k], x[:, k], setup.seed))

        return predict
