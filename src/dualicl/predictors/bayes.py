"""The Bayes-optimal predictor of a world, from the file of the same name in `inference`."""

import importlib
from typing import Literal, Self

from pydantic import model_validator

from dualicl.core.loader import kinds
from dualicl.core.setup import Setup
from dualicl.predictors.base import Predict
from dualicl.predictors.shared.assuming import AssumesWorld


class Bayes(AssumesWorld):
    kind: Literal["bayes"] = "bayes"

    @model_validator(mode="after")
    def _check_tractable(self) -> Self:
        if self.world.kind not in kinds("inference"):
            raise ValueError(f"no posterior is known for a world of kind '{self.world.kind}'")
        importlib.import_module(*self.modules()).check(self.world)
        return self

    @property
    def reads_statistics(self) -> bool:  # type: ignore[override]
        return self.world.kind == "linear_mixture"

    @property
    def detail(self) -> str:
        return self.world.kind

    def modules(self) -> tuple[str, ...]:
        return (f"dualicl.inference.{self.world.kind}",)

    def build(self, setup: Setup) -> Predict:
        return importlib.import_module(*self.modules()).predictor(self.world, setup.seed)
