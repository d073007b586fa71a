"""For text: the share of queries that a content filter stopped. They count as errors too."""

from typing import Any, Literal

from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class Filtered(OfAnswers):
    kind: Literal["filtered"] = "filtered"
    needs = "a language model on a server"

    def applies_to(self, predictor: Any) -> bool:
        return hasattr(predictor, "model") and predictor.model.server is not None

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, self.given(scored).filtered
