"""Squared error against the clean label."""

from typing import Literal

from dualicl.metrics._metric import Metric, Samples, Scene


class Risk(Metric):
    kind: Literal["risk"] = "risk"

    def measure(self, scene: Scene) -> Samples:
        yield self.kind, (scene.prediction.value - scene.clean) ** 2
