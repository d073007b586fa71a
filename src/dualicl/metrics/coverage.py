"""Calibration: how often the label is in the set to which the predictor gives a probability."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.spec import Positive
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_distribution import OfNoisyLabel

PERCENTAGES = (*range(10, 100, 10), 95, 99)


class Coverage(OfNoisyLabel):
    """``coverage`` is at `level`, and ``coverage_10`` to ``coverage_99`` at those percentages."""

    kind: Literal["coverage"] = "coverage"
    #: The probability of the set: a central interval for real labels, or else the likeliest
    #: classes.
    level: Positive = Field(0.9, lt=1)

    def names(self, world: Any) -> tuple[str, ...]:
        return (self.kind, *(f"{self.kind}_{percentage}" for percentage in PERCENTAGES))

    def measure(self, scored: MetricInput) -> Samples:
        levels = np.array([self.level, *np.divide(PERCENTAGES, 100)])
        covered = self.distribution(scored).coverage(self.label(scored), levels)
        return zip(self.names(None), covered, strict=True)
