"""For text: the share of replies with no answer in them. They count as errors too."""

from collections.abc import Sequence
from typing import Literal

from dualicl.core.episodes import Item, TextPrediction
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class Unparsable(OfAnswers):
    kind: Literal["unparsable"] = "unparsable"

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        yield self.kind, (given.mode() == "") & ~given.too_long & ~given.filtered
