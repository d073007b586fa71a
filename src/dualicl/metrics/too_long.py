"""For text: the share of prompts that are past the model's context."""

from typing import Literal

from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class TooLong(OfAnswers):
    kind: Literal["too_long"] = "too_long"

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, self.given(scored).too_long
