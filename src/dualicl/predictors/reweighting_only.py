"""Pure task retrieval: the posterior's weights on the prior's groups."""

from typing import Literal

from dualicl.core.prediction import Prediction
from dualicl.inference.base import MixturePosterior
from dualicl.predictors.bayes import OneMode


class ReweightingOnly(OneMode):
    kind: Literal["reweighting_only"] = "reweighting_only"  # type: ignore[assignment]

    def of_posterior(self, posterior: MixturePosterior) -> Prediction:
        return posterior.reweighting_only()
