"""The base of the two predictors that freeze one of the posterior's mechanisms."""

from collections.abc import Iterator
from typing import Self, cast

from pydantic import model_validator

from dualicl.core.blocks import Prompts
from dualicl.core.records import Floats, Prediction
from dualicl.core.setup import Setup
from dualicl.inference.linear_mixture import Engine, Posterior, check
from dualicl.predictors.base import Predict
from dualicl.predictors.shared.assuming import AssumesWorld
from dualicl.worlds.linear_mixture import LinearMixture


class OneMode(AssumesWorld):
    reads_statistics = True

    @model_validator(mode="after")
    def _check_linear(self) -> Self:
        if not isinstance(self.world, LinearMixture):
            raise ValueError(f"{self.kind} needs a linear_mixture world")
        check(self.world)
        return self

    def w(self, posterior: Posterior) -> Floats:
        raise NotImplementedError

    def build(self, setup: Setup) -> Predict:
        engine = Engine(cast(LinearMixture, self.world))

        def predict(prompts: Prompts) -> Iterator[Prediction]:
            for posterior in map(engine.posterior, prompts.statistics()):
                yield Prediction(posterior.at_query(self.w(posterior)))

        return predict
