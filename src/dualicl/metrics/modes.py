"""Which mode is it in? What the Bayes prediction owes to each of its two mechanisms."""

from typing import Any, Literal

from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor


class Modes(Metric):
    kind: Literal["modes"] = "modes"

    def applies_to(self, predictor: Predictor) -> bool:
        return predictor.detail == "linear_mixture"

    def names(self, world: Any) -> tuple[str, ...]:
        # The share is a ratio of means, so the table stage derives it.
        return ("reweighting_effect", "shifting_effect", "retrieval_share")

    def measure(self, scored: MetricInput) -> Samples:
        posterior, full = scored.prediction.detail, scored.prediction.value
        yield "reweighting_effect", (full - posterior.at_query(posterior.w_shifted)) ** 2
        yield "shifting_effect", (full - posterior.at_query(posterior.w_reweighted)) ** 2
