"""Pure task learning: the prior's weights on the posterior's groups."""

from typing import Literal

from dualicl.core.prediction import Prediction
from dualicl.inference.base import MixturePosterior
from dualicl.predictors.bayes import OneMode


class ShiftingOnly(OneMode):
    kind: Literal["shifting_only"] = "shifting_only"  # type: ignore[assignment]

    def of_posterior(self, posterior: MixturePosterior) -> Prediction:
        return posterior.shifting_only()
