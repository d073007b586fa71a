"""Re-weighting: the posterior weight of each group."""

from typing import Any, Literal

from dualicl.inference.base import MixturePosterior
from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import OfPosterior


class Weight(OfPosterior):
    """Gives ``weight_<m>`` for each group m."""

    kind: Literal["weight"] = "weight"
    reads = MixturePosterior
    needs = "bayes on a mixture"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("weight", world.groups)

    def measure(self, scored: MetricInput) -> Samples:
        return each_row("weight", scored.prediction.posterior.weights)
