"""The coordinates of the posterior mean of w."""

from typing import Any, Literal

from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import OfPosterior


class WMean(OfPosterior):
    """Gives ``w_mean_<i>`` for each coordinate i."""

    kind: Literal["w_mean"] = "w_mean"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("w_mean", world.d)

    def measure(self, scored: MetricInput) -> Samples:
        return each_row("w_mean", scored.prediction.posterior.w_mean)
