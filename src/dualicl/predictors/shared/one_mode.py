"""The base of the two predictors that freeze one of the posterior's mechanisms."""

from typing import Self

from pydantic import model_validator

from dualicl.core.prediction import Prediction
from dualicl.core.setup import Setup
from dualicl.inference.base import TwoModes
from dualicl.predictors.base import Predict
from dualicl.predictors.bayes import Bayes


class OneMode(Bayes):
    @model_validator(mode="after")
    def _check_modes(self) -> Self:
        if not super().offers(TwoModes):
            raise ValueError(
                f"{self.kind} needs a world whose posterior tells its two modes apart, such as "
                f"linear_mixture, and that of {self.world.kind} does not"
            )
        return self

    def offers(self, interface: type) -> bool:
        return False

    def of_posterior(self, posterior: TwoModes) -> Prediction:
        raise NotImplementedError

    def build(self, setup: Setup) -> Predict:
        posteriors = self.inference.posteriors(self.world)
        return lambda prompts: map(self.of_posterior, posteriors(prompts))
