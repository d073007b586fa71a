"""For class labels and text: the complement of `accuracy`."""

from typing import Literal

from dualicl.metrics.accuracy import Accuracy
from dualicl.metrics.base import MetricInput, Samples


class ErrorRate(Accuracy):
    kind: Literal["error_rate"] = "error_rate"  # type: ignore[assignment]

    def measure(self, scored: MetricInput) -> Samples:
        return ((name, ~right) for name, right in super().measure(scored))
