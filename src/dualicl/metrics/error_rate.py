"""For class labels: how often the most probable class is not the clean label."""

from typing import Literal

import numpy as np

from dualicl.metrics._metric import Metric, Samples, Scene


class ErrorRate(Metric):
    kind: Literal["error_rate"] = "error_rate"

    def measure(self, scene: Scene) -> Samples:
        yield self.kind, (scene.prediction.value.argmax(axis=0) != scene.clean).astype(np.float64)
