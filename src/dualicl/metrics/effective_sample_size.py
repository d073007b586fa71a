"""How many of an importance sampler's draws count: 1 / Σ weight², for each prompt."""

from typing import Literal

from dualicl.metrics._metric import Metric, Samples, Scene
from dualicl.predictors._predictor import Predictor


class EffectiveSampleSize(Metric):
    kind: Literal["effective_sample_size"] = "effective_sample_size"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.detail == "tanh_mixture"

    def measure(self, scene: Scene) -> Samples:
        yield self.kind, scene.prediction.detail.effective_sample_size
