"""The exact posterior of the linear-mixture world (docs/mathematics.md).

It is computed in floats, and again in decimals for the prompts where rounding would show.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from dualicl.core.blocks import Prompts
from dualicl.core.exact import Indices, decimals, digits, digits_for
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics
from dualicl.inference.shared.linear_posterior import (
    DecimalPoolPosterior,
    DecimalTerms,
    LargePoolPosterior,
    Posterior,
    Terms,
)
from dualicl.inference.shared.linear_rounding import TOLERANCE, Rounding
from dualicl.inference.shared.rounding import EPSILON, exceeds
from dualicl.worlds.linear_mixture import LinearMixture

__all__ = ["Engine", "Posterior", "check", "posteriors", "predictor"]


def check(world: LinearMixture) -> None:
    """Every such world has a posterior."""


def predictor(world: LinearMixture, seed: int) -> Callable[[Prompts], Iterator[Prediction]]:
    return Engine(world).predict


def posteriors(world: LinearMixture) -> Callable[[Prompts], Iterator[Posterior]]:
    engine = Engine(world)
    return lambda prompts: map(engine.posterior, prompts.statistics())


class Engine(Terms):
    def __init__(self, world: LinearMixture) -> None:
        super().__init__(world, world.centres)
        self.rounding = Rounding(world, *self.centres)

    def predict(self, prompts: Prompts) -> Iterator[Prediction]:
        for statistics in prompts.statistics():
            posterior = self.posterior(statistics)
            yield PointPrediction(posterior.prediction, posterior, posterior.slopes)

    def posterior(self, statistics: Statistics, with_odds: bool = False) -> Posterior:
        """`with_odds` keeps the odds accurate too between groups that have no weight left."""
        with np.errstate(all="ignore"):
            rough = self._in_floats(statistics, self.solve(statistics))
            if self._is_surely_accurate(rough):
                return rough
            doubtful = self._doubtful(rough, with_odds)
            if not len(doubtful):
                return rough
            some = statistics.of(doubtful)
            precision = digits_for(self.rounding.worst_loss(some, some.xy))
        with digits(precision):
            terms, exact = DecimalTerms(self.world, self.centres), statistics.exact(doubtful)
            kind = DecimalPoolPosterior if self.is_large_pool else Posterior
            precise = kind(terms, exact, terms.solve(exact))
        return cast(Posterior, Mended(self, statistics, rough, precise, doubtful, precision))

    def _in_floats(self, statistics: Statistics, solved: Floats) -> Posterior:
        return (LargePoolPosterior if self.is_large_pool else Posterior)(self, statistics, solved)

    def _is_surely_accurate(self, rough: Posterior) -> bool:
        solved, trace = rough.solved, np.inf
        if not self.basis_is_w:  # then A = I - δAG is at hand
            trace = len(solved) - self.delta_w * np.einsum("iip->p", solved[:, :-1]).min()
        loss = self.rounding.worst_loss(rough.statistics, solved[:, -1], trace)
        return bool(EPSILON * loss <= TOLERANCE)

    def _doubtful(self, rough: Posterior, with_odds: bool) -> Indices:
        shifting_is_off, error = self.rounding.errors(rough.statistics)
        unsure = np.flatnonzero(exceeds(error, TOLERANCE) & ~shifting_is_off)
        if len(unsure) and not with_odds:
            # An error in the evidence reaches the weights only as far as they are contested.
            lead = _lead(self._in_floats(rough.statistics.of(unsure), rough.solved[..., unsure]))
            error[unsure] *= np.minimum(1, self.world.groups * np.exp(8 * error[unsure] - lead))
        return np.flatnonzero(shifting_is_off | exceeds(error, TOLERANCE))


def _lead(posterior: Posterior) -> Floats:
    """(prompts,): by how much the best group's log-weight exceeds the next."""
    best = np.full((2, posterior.solved.shape[-1]), -np.inf)
    for logs in posterior.log_weight_chunks():
        best = np.partition(np.vstack([best, logs]), -2, axis=0)[-2:]
    return best[1] - best[0]


@dataclass
class Mended:
    """Reads like a `Posterior`: the one in floats, with the doubtful prompts from the decimals."""

    engine: Engine
    statistics: Statistics
    rough: Posterior
    precise: Posterior
    doubtful: Indices
    precision: int

    def __getattr__(self, name: str) -> Floats:
        return self._mend(lambda posterior: getattr(posterior, name))

    def odds(self, group: int) -> Floats:
        return self._mend(lambda posterior: posterior.odds(group))

    def reweighted_for(self, query: Floats) -> "Mended":
        with np.errstate(all="ignore"), digits(self.precision):
            precise = self.precise.reweighted_for(decimals(query[:, self.doubtful]))
            return replace(self, rough=self.rough.reweighted_for(query), precise=precise)

    def slopes(self, query: Floats) -> Floats:
        return self.reweighted_for(query).w_mean

    def reweighting_only(self) -> Prediction:
        labels = self._mend(lambda posterior: posterior.reweighting_only().mean)
        return PointPrediction(labels, slopes=lambda query: self.reweighted_for(query).w_reweighted)

    def shifting_only(self) -> Prediction:
        labels = self._mend(lambda posterior: posterior.shifting_only().mean)
        return PointPrediction(labels, slopes=lambda _: self.w_shifted)

    def _mend(self, read: Callable[[Posterior], Array]) -> Floats:
        with np.errstate(all="ignore"), digits(self.precision):
            values = read(self.rough).copy()
            values[..., self.doubtful] = read(self.precise)
        return values
