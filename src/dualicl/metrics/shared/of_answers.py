"""The bases of metrics of answers in text. A NaN leaves its query out of that mean."""

from typing import Any, ClassVar, cast

import numpy as np

from dualicl.core.episodes import Case, TextPrediction
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.text import TextPredictor


class OfAnswers(Metric):
    modalities = ("text",)

    def given(self, scored: MetricInput) -> TextPrediction:
        return cast(TextPrediction, scored.prediction)

    def retrieved(self, scored: MetricInput) -> list[str]:
        """The pretrained skill's answer to each query."""
        return [query.retrieved for query in cast(Case, scored.prompts).episode.queries]


class Reported(OfAnswers):
    """Only the predictor can measure these, and it hands them over with its answers."""

    columns: ClassVar[tuple[str, ...]]
    needs = "fine_tuned"

    def applies_to(self, predictor: Predictor) -> bool:
        return set(self.columns) <= set(cast(TextPredictor, predictor).measures)

    def names(self, world: Any) -> tuple[str, ...]:
        return self.columns

    def measure(self, scored: MetricInput) -> Samples:
        for name in self.columns:
            yield name, np.array([answer.measures[name] for answer in self.given(scored).answers])
