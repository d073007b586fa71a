"""For text with biased labels: how often the answer is not the pretrained skill's."""

from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class RetrievalErrorRate(OfAnswers):
    kind: Literal["retrieval_error_rate"] = "retrieval_error_rate"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not context.prompts.task.is_biased:
            raise ValueError(
                "retrieval_error_rate needs a world with biased labels, such as addition"
            )
        return values

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, scored.prediction.mode() != self.retrieved(scored)
