"""The Bayes-optimal predictor of a world, from the file of the same name in `inference`."""

import importlib
from types import ModuleType
from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.core.loader import kinds
from dualicl.core.prediction import Distribution
from dualicl.core.setup import Setup
from dualicl.predictors.base import Predict
from dualicl.predictors.shared.assuming import AssumesWorld
from dualicl.worlds.base import World

SECONDS_PER_GROUP_WEIGHT = 1e-8
#: Label noise of so many steps of rounding hides the rounding.
NOISE_STEPS = 5


class Bayes(AssumesWorld):
    kind: Literal["bayes"] = "bayes"

    @model_validator(mode="after")
    def _check_tractable(self) -> Self:
        if self.world.kind not in kinds("inference"):
            raise ValueError(f"no posterior is known for a world of kind '{self.world.kind}'")
        self.inference.check(self.world)
        return self

    @property
    def inference(self) -> ModuleType:
        return importlib.import_module(*self.modules())

    @property
    def reads_statistics(self) -> bool:  # type: ignore[override]
        return self.world.has_statistics

    @property
    def seconds_per_answer(self) -> float:
        return self.world.groups * SECONDS_PER_GROUP_WEIGHT

    def offers(self, interface: type) -> bool:
        return any(issubclass(own, interface) for own in self.inference.offers(self.world))

    @property
    def how_to_get_a_distribution(self) -> str:
        return (
            "The exact law of real labels is known for a linear_mixture of up to 4,096 groups, and "
            "for linear_functions with sigma_y above 0"
        )

    def remarks(self, prompts: Any) -> tuple[str, ...]:
        noise = self.world.label_noise
        if prompts.decimals is None or noise is None or noise >= NOISE_STEPS / 10**prompts.decimals:
            return ()
        return (
            f"Bayes takes the rounded numbers as exact, and sigma_y = {noise:g} is not well above "
            f"the rounding to {prompts.decimals} decimals, so it may be far from the best "
            "predictor. Raise sigma_y or prompts.decimals.",
        )

    def modules(self) -> tuple[str, ...]:
        return (f"dualicl.inference.{self.world.kind}",)

    def build(self, setup: Setup) -> Predict:
        return self.inference.predictor(self.world, setup.seed)


def exact_law_is_known(world: World) -> bool:
    return world.has_posterior and Bayes(world=world).offers(Distribution)
