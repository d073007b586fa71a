"""A transformer whose weights are set so that it runs a learning algorithm (Akyürek et al.)."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, NonNegative, Positive
from dualicl.nn.learners import gradient_learner, ridge_learner
from dualicl.predictors.base import Predict
from dualicl.predictors.shared.regressor import Regressor

#: Layers and tokens both grow with k, and ridge's rows with d².
MAX_K = 64
MAX_DIMENSION = {"sgd": 64, "ridge": 16}
#: The inverse starts at 1 / penalty, and mul is accurate only for operands of moderate size.
MIN_RIDGE_PENALTY = 0.01


class ConstructedTransformer(Regressor):
    """It is accurate for data of order 1, and takes k and d up to 64."""

    kind: Literal["constructed_transformer"] = "constructed_transformer"
    #: One pass of SGD, or ridge regression, which takes d up to 16.
    algorithm: Literal["sgd", "ridge"] = "sgd"
    #: The learning rate. Required for `sgd`, and refused for `ridge`.
    rate: Positive | None = None
    #: The weight of |w|² in the loss. `ridge` needs at least 0.01.
    penalty: NonNegative = 0.0

    @model_validator(mode="after")
    def _check_algorithm(self, info: Any) -> Self:
        if (self.rate is None) == (self.algorithm == "sgd"):
            raise BadKeyError("rate", "ridge has none" if self.rate else "missing; sgd needs it")
        if self.algorithm == "ridge" and self.penalty < MIN_RIDGE_PENALTY:
            raise BadKeyError(
                "penalty", f"the construction of ridge is accurate from {MIN_RIDGE_PENALTY:g} up"
            )
        if info.context:
            d, k = info.context.world.signature.d, info.context.prompts.k[-1]
            if k > MAX_K or d > MAX_DIMENSION[self.algorithm]:
                raise ValueError(
                    f"the construction of {self.algorithm} is limited to k ≤ {MAX_K} and "
                    f"d ≤ {MAX_DIMENSION[self.algorithm]}, but k goes up to {k} and d is {d}"
                )
        return self

    @property
    def seconds_per_answer(self) -> float:
        """At the published d = 8 and 40 examples."""
        return 0.03

    def build(self, setup: Setup) -> Predict:
        def predict(prompts: Sequences) -> Iterator[Prediction]:
            d, k = prompts.x.shape[-1], prompts.ks[-1]
            learner = (
                gradient_learner(d, k, self.rate, self.penalty)
                if self.rate
                else ridge_learner(d, k, self.penalty)
            )
            answers = learner.predict(prompts.x[:, : k + 1], prompts.y[:, : k + 1])
            return (PointPrediction(answers[:, each]) for each in prompts.ks)

        return predict
