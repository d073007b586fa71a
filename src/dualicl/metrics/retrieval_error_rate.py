"""For text with biased labels: how often the answer is not the pretrained skill's."""

from collections.abc import Sequence
from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.core.episodes import Item, TextPrediction
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class RetrievalErrorRate(OfAnswers):
    kind: Literal["retrieval_error_rate"] = "retrieval_error_rate"

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and not context.prompts.task.is_biased:
            raise ValueError(
                "retrieval_error_rate needs a world with biased labels, such as addition"
            )
        return values

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        yield self.kind, given.mode() != [query.retrieved for query in queries]
