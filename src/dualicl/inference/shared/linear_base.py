"""What the posteriors of all linear mixtures share, in floats or in decimals. Prompts come last."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from dualicl.core.blocks import Prompts
from dualicl.core.exact import Indices, decimals, digits
from dualicl.core.gaussian_mixture import Components, GaussianMixture, normalised
from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics
from dualicl.inference.base import MixturePosterior
from dualicl.worlds.linear_mixture import LinearMixture

#: The error allowed in a weight, and as a share of the posterior's spread, in a prediction.
TOLERANCE = 1e-8


class LinearTerms:
    """The parts of the posterior that depend on the world alone, each made when first needed."""

    #: Turns floats into the numbers that the formulas run on.
    numbers: Callable[[Array], Array] = staticmethod(lambda floats: floats)

    def __init__(self, world: LinearMixture, centres: tuple[Floats, Floats]) -> None:
        self.world, self.centres = world, centres

    @cached_property
    def mu(self) -> Array:
        return self.numbers(self.centres[0])

    @cached_property
    def w(self) -> Array:
        return self.numbers(self.centres[1])

    @cached_property
    def prior(self) -> Array:
        prior = self.numbers(self.world.shares[:, None])
        return prior / prior.sum()

    @cached_property
    def log_prior(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.numbers(np.log(self.world.shares[:, None]))

    def posterior(self, statistics: Statistics, with_odds: bool = False) -> "LinearPosterior":
        """An engine has it. `with_odds` keeps the odds accurate between groups of no weight too."""
        raise NotImplementedError

    def predict(self, prompts: Prompts) -> Iterator[GaussianMixture]:
        return (self.posterior(statistics).predictive() for statistics in prompts.statistics())


@dataclass
class LinearPosterior(MixturePosterior):
    """The posterior of a block of prompts, computed as it is asked for."""

    engine: Any
    statistics: Statistics
    #: What the examples' labels have given, which no query changes.
    solved: Any
    #: Whether rounding was let pass in the evidence of groups that have no weight left.
    has_rough_odds: bool = False

    def _input_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the inputs, up to a constant per prompt."""
        raise NotImplementedError

    def _label_evidence(self) -> Floats:
        """(groups, prompts) log-likelihood of the labels, up to a constant per prompt."""
        raise NotImplementedError

    @property
    def w_means(self) -> Floats:
        """(groups, d, prompts): shifting."""
        raise NotImplementedError

    @property
    def mu_means(self) -> Floats:
        """(groups, d, prompts)."""
        raise NotImplementedError

    @property
    def prior_variances(self) -> Floats:
        """(groups, prompts): of the query's noisy label, before any example."""
        raise NotImplementedError

    @property
    def variances(self) -> Floats:
        """(groups, prompts): the same, after the examples."""
        raise NotImplementedError

    def _shifted_average(self, weights: Floats) -> Floats:
        """(d, prompts): Σ_m weights_m ŵ_m, for (groups, prompts) weights that sum to 1."""
        return np.einsum("gp,gip->ip", weights, self.w_means)

    def _log_weights(self) -> Floats:
        logs = self._input_evidence()
        logs += self._label_evidence()
        logs += self.engine.log_prior
        return logs

    def log_weight_chunks(self) -> Iterator[Floats]:
        yield self._log_weights()

    def odds(self, group: int) -> Floats:
        """(2, groups, prompts): the inputs' and the labels' log-odds of `group` against each."""
        evidence = np.stack([self._input_evidence(), self._label_evidence()])
        return evidence[:, group, None] - evidence

    def _softmax(self, logs: Floats) -> Floats:
        logs -= logs.max(axis=0)
        floats = logs.astype(float, copy=False)
        weights = self.engine.numbers(np.exp(floats, out=floats))
        weights *= 1 / weights.sum(axis=0)
        return weights

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        """(groups, prompts): re-weighting."""
        return self._softmax(self._log_weights())

    @property
    def log_weights(self) -> Floats:
        logs = self._log_weights()
        return normalised((logs - logs.max(axis=0)).astype(float))

    @cached_property
    def w_mean(self) -> Floats:
        """(d, prompts): the posterior mean of w."""
        return self._shifted_average(self.weights)

    @property
    def w_reweighted(self) -> Floats:
        """(d, prompts): the mean of w if the centres stayed where the prior has them."""
        return self.engine.w.T @ self.weights

    @cached_property
    def w_shifted(self) -> Floats:
        """(d, prompts): the mean of w if the weights stayed as the prior has them."""
        prompts = self.statistics.query.shape[1]
        return self._shifted_average(np.repeat(self.engine.prior, prompts, axis=1))

    def _at_query(self, w: Floats) -> Floats:
        return np.einsum("ip,...ip->...p", self.statistics.query, w)

    @property
    def prediction(self) -> Floats:
        return self._at_query(self.w_mean)

    @property
    def reweighted_prediction(self) -> Floats:
        return self._at_query(self.w_reweighted)

    @property
    def shifted_prediction(self) -> Floats:
        return self._at_query(self.w_shifted)

    @property
    def group_predictions(self) -> Floats:
        return self._at_query(self.w_means)

    def reweighted_for(self, query: Floats) -> Self:
        """With the weights that these queries would give. The solve serves again."""
        return type(self)(self.engine, self.statistics.with_query(query), self.solved)

    def slopes(self, query: Floats) -> Floats:
        return self.reweighted_for(query).w_mean

    def tail_weights(self) -> Floats:
        """The predictive log-weights. In the tails, a group of no weight can still dominate."""
        if self.has_rough_odds:
            return self.engine.posterior(self.statistics, with_odds=True).log_weights
        return self.log_weights

    def predictive(self) -> GaussianMixture:
        """The distribution of the query's noisy label."""
        return GaussianMixture(
            lambda: self.prediction,
            lambda: Components(self.tail_weights(), self.group_predictions, self.variances),
            self,
            self.slopes,
        )

    def reweighting_only(self) -> GaussianMixture:
        def components() -> Components:
            means = self.engine.w @ self.statistics.query
            return Components(self.tail_weights(), means, self.prior_variances)

        return GaussianMixture(
            lambda: self.reweighted_prediction,
            components,
            slopes=lambda query: self.reweighted_for(query).w_reweighted,
        )

    def shifting_only(self) -> GaussianMixture:
        def components() -> Components:
            means = self.group_predictions
            return Components(self.engine.log_prior + 0 * means, means, self.variances)

        return GaussianMixture(
            lambda: self.shifted_prediction, components, slopes=lambda _: self.w_shifted
        )


def error_in_weights(posterior: LinearPosterior, error: Floats) -> Floats:
    """An `error` in the evidence reaches the weights only as far as they are contested."""
    best = np.full((2, len(error)), -np.inf)
    for logs in posterior.log_weight_chunks():
        best = np.partition(np.vstack([best, logs]), -2, axis=0)[-2:]
    lead = best[1] - best[0]
    return error * np.minimum(1, posterior.engine.world.groups * np.exp(8 * error - lead))


@dataclass
class MixedPrecisionPosterior:
    """A posterior in floats, with the prompts where rounding would show redone in decimals."""

    engine: Any
    statistics: Statistics
    rough: LinearPosterior
    precise: LinearPosterior
    doubtful: Indices
    precision: int
    has_rough_odds: bool

    # These only put together arrays that `__getattr__` has combined.
    tail_weights = LinearPosterior.tail_weights
    slopes, predictive = LinearPosterior.slopes, LinearPosterior.predictive
    reweighting_only, shifting_only = (
        LinearPosterior.reweighting_only,
        LinearPosterior.shifting_only,
    )

    def __getattr__(self, name: str) -> Floats:
        return self._combined(lambda posterior: getattr(posterior, name))

    def odds(self, group: int) -> Floats:
        return self._combined(lambda posterior: posterior.odds(group))

    def reweighted_for(self, query: Floats) -> "MixedPrecisionPosterior":
        with np.errstate(all="ignore"), digits(self.precision):
            precise = self.precise.reweighted_for(decimals(query[:, self.doubtful]))
            return replace(self, rough=self.rough.reweighted_for(query), precise=precise)

    def _combined(self, read: Callable[[LinearPosterior], Array]) -> Floats:
        with np.errstate(all="ignore"), digits(self.precision):
            values = read(self.rough).copy()
            values[..., self.doubtful] = read(self.precise)
        return values
