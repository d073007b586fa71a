"""Which mode is it in? What the Bayes prediction owes to each of its two mechanisms."""

from typing import Any, Literal

from dualicl.metrics._metric import Metric, Samples, Scene
from dualicl.predictors._predictor import Predictor


class Modes(Metric):
    kind: Literal["modes"] = "modes"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.detail == "linear_mixture"

    def names(self, world: Any) -> tuple[str, ...]:
        # The share is a ratio of means, so the table stage derives it.
        return ("reweighting_effect", "shifting_effect", "retrieval_share")

    def measure(self, scene: Scene) -> Samples:
        posterior, full = scene.prediction.detail, scene.prediction.value
        yield "reweighting_effect", (full - posterior.at_query(posterior.w_shifted)) ** 2
        yield "shifting_effect", (full - posterior.at_query(posterior.w_reweighted)) ** 2
