"""Baselines that fit an estimator with scikit-learn's interface afresh to every prefix."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.extras import require
from dualicl.core.records import Floats
from dualicl.predictors.shared.regressor import Regressor


class FitsEstimator(Regressor):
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
