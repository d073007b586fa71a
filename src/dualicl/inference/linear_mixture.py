"""The exact posterior of the linear-mixture world (docs/mathematics.md).

It is computed in floats, and again in decimals for the prompts where rounding would show.
"""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from dualicl.core.blocks import Prompts
from dualicl.core.exact import Indices, digits, digits_for
from dualicl.core.gaussian_mixture import GaussianMixture
from dualicl.core.prediction import Prediction
from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics
from dualicl.inference.shared.general_posterior import GeneralEngine, GeneralPosterior
from dualicl.inference.shared.linear_posterior import (
    DecimalPoolPosterior,
    DecimalTerms,
    LargePoolPosterior,
    Posterior,
    Terms,
)
from dualicl.inference.shared.linear_rounding import TOLERANCE, Rounding
from dualicl.inference.shared.mending import Mended, error_in_weights
from dualicl.inference.shared.rounding import EPSILON, exceeds
from dualicl.worlds.linear_mixture import MAX_GROUPS, LinearMixture


def check(world: LinearMixture) -> None:
    """Every such world has a posterior."""


def offers(world: LinearMixture) -> tuple[type, ...]:
    """The components of a larger pool would not fit in memory."""
    posterior = Posterior if world.is_isotropic else GeneralPosterior
    return (posterior, GaussianMixture) if world.groups <= MAX_GROUPS else (posterior,)


def predictor(world: LinearMixture, seed: int) -> Callable[[Prompts], Iterator[Prediction]]:
    return engine_for(world).predict


def engine_for(world: LinearMixture) -> "Engine | GeneralEngine":
    return Engine(world) if world.is_isotropic else GeneralEngine(world, world.centres)


class Engine(Terms):
    """For isotropic worlds, where one solve serves every group."""

    def __init__(self, world: LinearMixture) -> None:
        super().__init__(world, world.centres)
        self.rounding = Rounding(world, *self.centres)

    def posterior(self, statistics: Statistics, with_odds: bool = False) -> Posterior:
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
        mended = Mended(self, statistics, rough, precise, doubtful, precision, rough.has_rough_odds)
        return cast(Posterior, mended)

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
        rough.has_rough_odds = len(unsure) > 0 and not with_odds
        if rough.has_rough_odds:
            some = self._in_floats(rough.statistics.of(unsure), rough.solved[..., unsure])
            error[unsure] = error_in_weights(some, error[unsure])
        return np.flatnonzero(shifting_is_off | exceeds(error, TOLERANCE))
