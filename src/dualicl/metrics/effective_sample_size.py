"""How many of an importance sampler's draws count: 1 / Σ weight², for each prompt."""

from typing import Literal

from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor


class EffectiveSampleSize(Metric):
    kind: Literal["effective_sample_size"] = "effective_sample_size"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.detail == "tanh_mixture"

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, scored.prediction.detail.effective_sample_size
