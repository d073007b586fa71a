"""One number for a paper's text: a mean or a fact, or a paired difference or ratio of two."""

from typing import Any, Literal

from dualicl.claims.below import Below
from dualicl.claims.shared.quantity import AnyQuantity, Quantity
from dualicl.core.estimate import Estimate
from dualicl.core.spec import BadKeyError, Natural, Number, Spec
from dualicl.results.selection import Catalogue, Results, Where


class NamedNumber(Spec):
    """A number that gets a LaTeX macro. ``bayes.risk`` is short for ``{of: bayes.risk}``."""

    #: The quantity.
    of: AnyQuantity
    #: A quantity to subtract from it.
    minus: AnyQuantity | None = None
    #: A quantity to divide it by.
    over: AnyQuantity | None = None
    #: Multiplies the result, as 100 does for a percentage.
    times: Number = 1.0
    #: The number of examples, or `mean` for the average over all. A fact needs none.
    k: Natural | Literal["mean"] | None = None
    #: Swept key: its value. Each key with several values needs one.
    where: Where = {}  # noqa: RUF012 (pydantic copies defaults)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        if values.get("minus") is not None and values.get("over") is not None:
            raise BadKeyError("over", "give either 'minus' or 'over'")
        return values

    def check(self, catalogue: Catalogue) -> None:
        catalogue.check_where(self.where)
        catalogue.check_ks([self.k] if isinstance(self.k, int) else [])
        for key in ("of", "minus", "over"):
            if (quantity := getattr(self, key)) and quantity.of:
                quantity.check(key, catalogue)
                self._check_single(quantity, catalogue)

    def _check_single(self, quantity: Any, catalogue: Catalogue) -> None:
        catalogue.check_one_value_each(self.where | quantity.where)
        series, _, metric = quantity.of.rpartition(".")
        is_curve = metric in catalogue.series[series] and len(catalogue.ks) > 1
        is_fixed = isinstance(quantity.k, tuple) and len(quantity.k) == 1
        is_chosen = self.k is not None and quantity.k is None
        if is_curve and not (is_fixed or is_chosen or self.k == "mean"):
            raise BadKeyError("k", f"choose one k for {quantity.of}, or mean")

    def estimate(self, results: Results) -> Estimate | None:
        """None if it has no value, as where a bound does not apply or a divisor is 0."""
        question = Below(
            left=self.of,
            right=self.minus or self.over or Quantity(times=0),
            where=self.where,
            k=(self.k,) if isinstance(self.k, int) else None,
            mean_over_k=self.k == "mean",
        )
        pairs = question.pairs(question.look_up(results))
        if len(pairs) != 1 or (self.over and pairs[0][1].value == 0):
            return None
        a, b = (side.estimate for side in pairs[0])
        return (a.over(b) if self.over else a.minus(b) if self.minus else a).times(self.times)
