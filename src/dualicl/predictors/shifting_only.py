"""Pure task learning: the prior's weights on the posterior's centres."""

from typing import Literal

from dualicl.core.prediction import Prediction
from dualicl.inference.base import TwoModes
from dualicl.predictors.shared.one_mode import OneMode


class ShiftingOnly(OneMode):
    kind: Literal["shifting_only"] = "shifting_only"  # type: ignore[assignment]

    def of_posterior(self, posterior: TwoModes) -> Prediction:
        return posterior.shifting_only()
