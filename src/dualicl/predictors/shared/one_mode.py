"""The base of the two predictors that freeze one of the posterior's mechanisms."""

from typing import Self

from pydantic import model_validator

from dualicl.core.prediction import Prediction
from dualicl.core.setup import Setup
from dualicl.inference.base import MixturePosterior
from dualicl.predictors.base import Predict
from dualicl.predictors.bayes import Bayes


class OneMode(Bayes):
    @model_validator(mode="after")
    def _check_modes(self) -> Self:
        if not super().offers(MixturePosterior):
            raise ValueError(f"{self.kind} needs a mixture, and a {self.world.kind} world is none")
        return self

    def offers(self, interface: type) -> bool:
        return issubclass(interface, Prediction) and super().offers(interface)

    def of_posterior(self, posterior: MixturePosterior) -> Prediction:
        raise NotImplementedError

    def build(self, setup: Setup) -> Predict:
        predict = super().build(setup)
        return lambda prompts: (self.of_posterior(full.posterior) for full in predict(prompts))
