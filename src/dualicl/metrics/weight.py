"""Re-weighting: the posterior weight of each group."""

from typing import Any, Literal

from dualicl.metrics._metric import Samples, Scene, each_row, numbered
from dualicl.metrics._of_posterior import OfPosterior


class Weight(OfPosterior):
    kind: Literal["weight"] = "weight"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("weight", world.groups)

    def measure(self, scene: Scene) -> Samples:
        return each_row("weight", scene.prediction.detail.weights)
