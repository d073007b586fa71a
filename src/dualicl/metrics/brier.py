"""For class labels: the squared distance of the probabilities from the clean label, one-hot."""

from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.metrics.base import Metric, MetricInput, Samples


class Brier(Metric):
    kind: Literal["brier"] = "brier"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not context.world.signature.label_classes:
            raise ValueError("brier needs class labels; for real ones, risk is the same")
        return values

    def measure(self, scored: MetricInput) -> Samples:
        probabilities = scored.prediction.mean
        truth = np.arange(len(probabilities))[:, None] == scored.clean
        yield self.kind, ((probabilities - truth) ** 2).sum(axis=0)
