"""Which mode is it in? What the Bayes prediction owes to each of its two mechanisms."""

from typing import Any, Literal

from dualicl.inference.base import MixturePosterior
from dualicl.metrics.base import Metric, MetricInput, Samples


class Modes(Metric):
    """Gives ``reweighting_effect``, ``shifting_effect`` and ``retrieval_share``."""

    kind: Literal["modes"] = "modes"
    reads = MixturePosterior
    needs = "bayes on a mixture"

    def names(self, world: Any) -> tuple[str, ...]:
        # The share is a ratio of means, so the table stage derives it.
        return ("reweighting_effect", "shifting_effect", "retrieval_share")

    def measure(self, scored: MetricInput) -> Samples:
        full = scored.prediction
        yield "reweighting_effect", full.squared_gap(full.posterior.shifting_only())
        yield "shifting_effect", full.squared_gap(full.posterior.reweighting_only())
