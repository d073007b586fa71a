"""Is the learned function linear along a ray? The query x is replaced by λx.

The ideal answer is λx·w, with w projected on the span of the examples. The squared distance from
it is divided by the variance of the label at λx.
"""

from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from dualicl.core.spec import NonEmpty, Number
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.requery import Requery, Subject

MAX_FACTOR = 1000


def _as_fractions(factors: tuple[float, ...]) -> tuple[float, ...]:
    """A factor is part of a metric's name, where a decimal point would read as `series.metric`."""
    for factor in factors:
        written = Fraction(factor).limit_denominator(MAX_FACTOR)
        if not 0 < abs(factor) <= MAX_FACTOR or float(written) != factor:
            raise ValueError(
                f"{factor:g} must be a fraction such as 3 or -1/3, not 0, "
                f"with its size and its denominator at most {MAX_FACTOR}"
            )
    return tuple(sorted(set(factors)))


class QueryScaling(Requery):
    """Gives ``scaled_query_gap_<λ>``. It is for `linear_functions`."""

    kind: Literal["query_scaling"] = "query_scaling"
    #: The values of λ: fractions such as 3 or -1/3, not 0, with size and denominator at most 1,000.
    factors: Annotated[
        tuple[Number, ...], Field(max_length=64), NonEmpty, AfterValidator(_as_fractions)
    ] = (0.5, 1.0, 2.0, 4.0)

    needs_linear = True

    def names(self, world: Any) -> tuple[str, ...]:
        fractions = (Fraction(factor).limit_denominator(MAX_FACTOR) for factor in self.factors)
        return tuple(f"scaled_query_gap_{fraction}" for fraction in fractions)

    def probe(self, subject: Subject) -> Samples:
        factors = np.array(self.factors)
        queries = factors[:, None] * subject.query[:, None]
        ideal = np.einsum("pqi,pi->pq", queries, subject.projected_w())
        gaps = (subject.ask(queries) - ideal) ** 2 / (factors**2 * self.source.label_variance)
        yield from zip(self.names(None), gaps.T, strict=True)
