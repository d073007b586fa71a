"""For text: the share of prompts that are past the model's context."""

from collections.abc import Sequence
from typing import Literal

from dualicl.core.episodes import Item, TextPrediction
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class TooLong(OfAnswers):
    kind: Literal["too_long"] = "too_long"

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        yield self.kind, given.too_long
