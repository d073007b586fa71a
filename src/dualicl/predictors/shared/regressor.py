"""Baselines that fit themselves to the real-valued examples of each prompt."""

import warnings
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.extras import require
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.core.setup import Setup
from dualicl.predictors.base import Predict, Predictor


class Regressor(Predictor):
    """Predicts 0 where there are no examples, if `fit_predict` needs some."""

    needs_examples: ClassVar[bool] = True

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
                if k == 0 and self.needs_examples:
                    yield PointPrediction(np.zeros(len(x)))
                else:
                    yield PointPrediction(self.fit_predict(x[:, :k], y[:, :k], x[:, k], setup.seed))

        return predict


class FitsEstimator(Regressor):
    """Fits an estimator with scikit-learn's interface afresh to every prefix."""

    libraries: ClassVar[tuple[str, ...]] = ("sklearn",)
    #: Whether stopping before convergence is the method itself, rather than a fault to report.
    stops_early: ClassVar[bool] = False

    @property
    def seconds_per_answer(self) -> float:
        """Roughly what one fit takes on one core, for the planner's estimate."""
        return 1e-3

    @model_validator(mode="after")
    def _check_installed(self) -> Self:
        require("survey", *self.libraries)
        return self

    def estimator(self, examples: int, random: np.random.RandomState) -> Any:
        raise NotImplementedError

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning

        answers = np.empty(len(x))
        # The checks that are skipped would take longer than a fit to a few dozen examples.
        quickly = config_context(assume_finite=True, skip_parameter_validation=True)
        with quickly, warnings.catch_warnings():
            if self.stops_early:
                warnings.simplefilter("ignore", ConvergenceWarning)
            for i in range(len(x)):
                # One stream for all, so that an answer does not depend on its place in a block.
                random = np.random.RandomState(np.random.SFC64(seed))
                fitted = self.estimator(y.shape[1], random).fit(x[i], y[i])
                answers[i] = fitted.predict(query[i, None])[0]
        return answers


class FitsTrees(FitsEstimator):
    #: `signs` shows only the inputs' signs, which is all that the world `decision_trees` tests.
    inputs: Literal["values", "signs"] = "values"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        if self.inputs == "signs":
            x, query = np.heaviside(x, 0), np.heaviside(query, 0)
        return super().fit_predict(x, y, query, seed)
