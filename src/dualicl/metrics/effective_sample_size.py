"""How many of an importance sampler's draws count: 1 / Σ weight², for each prompt."""

from typing import Literal

from dualicl.inference import tanh_mixture
from dualicl.metrics.base import Metric, MetricInput, Samples


class EffectiveSampleSize(Metric):
    kind: Literal["effective_sample_size"] = "effective_sample_size"
    reads = tanh_mixture.Posterior
    needs = "bayes on a tanh_mixture"

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, scored.prediction.posterior.effective_sample_size
