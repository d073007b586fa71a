"""The share of replies with no answer; of a distribution, the probability of all other words."""

from typing import Literal

from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor


class Unparsable(Metric):
    kind: Literal["unparsable"] = "unparsable"
    modalities = ("numbers", "text")
    needs = "a predictor that answers in words, such as language_model"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.reads_text

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, scored.prediction.unparsable
