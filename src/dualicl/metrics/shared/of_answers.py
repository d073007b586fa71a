"""The bases of metrics of answers in text. A NaN leaves its query out of that mean."""

from collections.abc import Sequence
from typing import Any, ClassVar, cast

import numpy as np

from dualicl.core.episodes import Case, Item, TextPrediction
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.predictors.base import Predictor
from dualicl.predictors.shared.text import TextPredictor


class OfAnswers(Metric):
    modalities = ("text",)

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        raise NotImplementedError

    def measure(self, scored: MetricInput) -> Samples:
        queries = cast(Case, scored.prompts).episode.queries
        found = self.of_answers(cast(TextPrediction, scored.prediction), queries)
        return ((name, values.astype(np.float64)) for name, values in found)


class Reported(OfAnswers):
    """Only the predictor can measure these, and it hands them over with its answers."""

    columns: ClassVar[tuple[str, ...]]
    needs = "fine_tuned"

    def applies_to(self, predictor: Predictor) -> bool:
        return set(self.columns) <= set(cast(TextPredictor, predictor).measures)

    def names(self, world: Any) -> tuple[str, ...]:
        return self.columns

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        for name in self.columns:
            yield name, np.array([answer.measures[name] for answer in given.answers])
