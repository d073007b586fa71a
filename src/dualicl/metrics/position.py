"""Where a predictor lies on the line from one reference predictor to another."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.estimate import Estimate
from dualicl.core.spec import BadKeyError
from dualicl.metrics.base import Metric, MetricInput, Samples

PARTS = ("position_span", "position_along", "position_away")
#: References whose gap is below this share of the predictor's own differ only by rounding.
ROUNDING = 1e-12


class Position(Metric):
    """``position`` is the t for which (1 - t)·first + t·second has the least gap to the predictor.
    ``off_line`` is that least gap, over the gap between the two. Neither has a value at a k where
    the two agree.
    """

    kind: Literal["position"] = "position"
    #: The names of two predictors, which are at 0 and at 1.
    between: tuple[str, str]

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if len(set(self.between)) < 2:
            raise BadKeyError("between", "needs two different predictors")
        return self

    @property
    def references(self) -> tuple[str, ...]:
        return self.between

    def names(self, world: Any) -> tuple[str, ...]:
        return self.kind, "off_line"

    def measure(self, scored: MetricInput) -> Samples:
        own, others = scored.prediction.mean, scored.references
        # A predictor is not among its own references.
        first, second = (others[n].prediction.mean if n in others else own for n in self.between)
        line, offset = np.atleast_2d(second - first, own - first)
        products = (line * line, offset * line, offset * offset)
        return zip(PARTS, (product.sum(axis=0) for product in products), strict=True)

    def combine(self, means: dict[str, Estimate]) -> dict[str, Estimate]:
        span, along, away = (means.get(part, Estimate(0)) for part in PARTS)
        others = {name: mean for name, mean in means.items() if name not in PARTS}
        if span.value <= ROUNDING * max(away.value, ROUNDING):
            return others
        position = along.over(span)
        return others | {self.kind: position, "off_line": away.over(span).minus(position.squared())}
