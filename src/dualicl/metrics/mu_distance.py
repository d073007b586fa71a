"""Shifting of the inputs' mean: how far each group's posterior mu is from the task's."""

from typing import Any, Literal

import numpy as np

from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import FromTask


class MuDistance(FromTask):
    """Gives ``mu_distance_<m>`` for each group m. It is for `fixed_task` prompts."""

    kind: Literal["mu_distance"] = "mu_distance"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered(self.kind, world.groups)

    def measure(self, scored: MetricInput) -> Samples:
        offsets = scored.prediction.posterior.mu_means - np.array(self.mu)[:, None]
        return each_row(self.kind, np.linalg.norm(offsets, axis=1))
