"""Minus the logarithm of the probability, or the density, of the query's noisy label."""

from typing import Literal

from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_distribution import OfNoisyLabel


class LogLoss(OfNoisyLabel):
    kind: Literal["log_loss"] = "log_loss"

    def measure(self, scored: MetricInput) -> Samples:
        nats = -self.distribution(scored).log_prob(self.label(scored))
        yield self.kind, self.finite(nats, scored)
