"""Joins a posterior in floats with one in decimals, of the prompts where rounding would show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dualicl.core.exact import Indices, decimals, digits
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics
from dualicl.inference.shared.linear_base import LinearPosterior


def error_in_weights(posterior: LinearPosterior, error: Floats) -> Floats:
    """An `error` in the evidence reaches the weights only as far as they are contested."""
    best = np.full((2, len(error)), -np.inf)
    for logs in posterior.log_weight_chunks():
        best = np.partition(np.vstack([best, logs]), -2, axis=0)[-2:]
    lead = best[1] - best[0]
    return error * np.minimum(1, posterior.engine.world.groups * np.exp(8 * error - lead))


@dataclass
class Mended:
    """Reads like the posterior in floats, with the doubtful prompts from the decimals."""

    engine: Any
    statistics: Statistics
    rough: LinearPosterior
    precise: LinearPosterior
    doubtful: Indices
    precision: int
    has_rough_odds: bool

    # These only put together arrays that `__getattr__` has mended.
    tail_weights = LinearPosterior.tail_weights
    slopes, predictive = LinearPosterior.slopes, LinearPosterior.predictive
    reweighting_only, shifting_only = (
        LinearPosterior.reweighting_only,
        LinearPosterior.shifting_only,
    )

    def __getattr__(self, name: str) -> Floats:
        return self._mend(lambda posterior: getattr(posterior, name))

    def odds(self, group: int) -> Floats:
        return self._mend(lambda posterior: posterior.odds(group))

    def reweighted_for(self, query: Floats) -> "Mended":
        with np.errstate(all="ignore"), digits(self.precision):
            precise = self.precise.reweighted_for(decimals(query[:, self.doubtful]))
            return replace(self, rough=self.rough.reweighted_for(query), precise=precise)

    def _mend(self, read: Callable[[LinearPosterior], Array]) -> Floats:
        with np.errstate(all="ignore"), digits(self.precision):
            values = read(self.rough).copy()
            values[..., self.doubtful] = read(self.precise)
        return values
