"""Shifting: how far each group's posterior w, and their weighted mean, is from the task's."""

from typing import Any, Literal

import numpy as np

from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import FromTask


class WDistance(FromTask):
    """Gives ``w_distance``, and ``w_distance_<m>`` for each group m, on `fixed_task` prompts."""

    kind: Literal["w_distance"] = "w_distance"

    def names(self, world: Any) -> tuple[str, ...]:
        return ("w_distance", *numbered("w_distance", world.groups))

    def measure(self, scored: MetricInput) -> Samples:
        posterior, w = scored.prediction.posterior, np.array(self.w)[:, None]
        yield "w_distance", np.linalg.norm(posterior.w_mean - w, axis=0)
        yield from each_row("w_distance", np.linalg.norm(posterior.w_means - w, axis=1))
