"""The coordinates of the posterior mean of w."""

from typing import Any, Literal

from dualicl.metrics._metric import Samples, Scene, each_row, numbered
from dualicl.metrics._of_posterior import OfPosterior


class WMean(OfPosterior):
    kind: Literal["w_mean"] = "w_mean"

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("w_mean", world.d)

    def measure(self, scene: Scene) -> Samples:
        return each_row("w_mean", scene.prediction.detail.w_mean)
