"""KL(Bayes ‖ predictor), between their distributions of the query's noisy label."""

from typing import Any, Literal, cast

import numpy as np

from dualicl.core.context import Context
from dualicl.core.prediction import Distribution
from dualicl.core.spec import Positive
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_distribution import OfDistribution
from dualicl.predictors.bayes import exact_distribution_is_known


class KlToBayes(OfDistribution):
    kind: Literal["kl_to_bayes"] = "kl_to_bayes"
    #: The most that one prompt counts for, in nats. With it, a predictor that rules out a possible
    #: label gets a poor score instead of an error. By default, no limit.
    at_most: Positive | None = None

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not exact_distribution_is_known(context.world):
            raise ValueError(
                f"kl_to_bayes needs the exact distribution of the label, which this "
                f"{context.world.kind} world does not give; log_loss needs none"
            )
        return values

    def measure(self, scored: MetricInput) -> Samples:
        bayes = cast(Distribution, scored.references["bayes"].prediction)
        own = self.distribution(scored)
        first = scored.prompts.first
        nats = np.zeros(len(scored.clean)) if bayes is own else bayes.divergence(own, first)
        yield self.kind, self.finite(nats.clip(max=self.at_most or np.inf), scored)
