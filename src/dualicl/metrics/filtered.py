"""For text: the share of queries that a content filter stopped. They count as errors too."""

from collections.abc import Sequence
from typing import Any, Literal

from dualicl.core.episodes import Item, TextPrediction
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class Filtered(OfAnswers):
    kind: Literal["filtered"] = "filtered"
    needs = "a language model on a server"

    def applies_to(self, predictor: Any) -> bool:
        return hasattr(predictor, "model") and predictor.model.server is not None

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        yield self.kind, given.filtered
