"""Ridge regression on the examples in the prompt, with no intercept."""

from typing import Any, Literal

from pydantic import Field

from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Positive, Spec
from dualicl.inference.shared.least_squares import ridge_predictions
from dualicl.predictors.base import Predict
from dualicl.predictors.shared.regressor import Regressor


class Shorthand(Spec):
    #: Stands for `penalty`: it is scikit-learn's name for it.
    alpha: Positive | None = None


class Ridge(Regressor):
    """Minimises |Xw - y|² + penalty·|w|². The default is the penalty of the paper's Figure 9."""

    kind: Literal["ridge"] = "ridge"
    #: The weight of |w|² in the loss.
    penalty: Positive = Field(1e-6, ge=1e-12)

    shorthand = Shorthand
    reads_statistics = True

    @classmethod
    def expand(cls, values: dict[str, Any], short: Shorthand, context: Any) -> dict[str, Any]:
        if short.alpha is None:
            return values
        if "penalty" in values:
            raise BadKeyError("alpha", "is another name for 'penalty'; give one or the other")
        return {**values, "penalty": short.alpha}

    def build(self, setup: Setup) -> Predict:
        return lambda prompts: ridge_predictions(prompts, self.penalty)
