"""The families of priors that can be fitted, as planning and the stage see them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.records import Array, Floats, Row, Signature
from dualicl.core.spec import BadKeyError
from dualicl.implied import chain_mixture, linear_mixture
from dualicl.implied.request import PriorRequest
from dualicl.implied.result import ImpliedPrior

#: Of the histogram of a coin's bias that a figure draws.
BINS = 25


class Family:
    #: The metric that says how far a fit is from the world's own prior.
    distance_name: str

    def __init__(self, request: PriorRequest, signature: Signature, memory: int) -> None:
        self.request, self.signature, self.memory = request, signature, memory

    def check(self, prompts: int, ks: Array) -> None:
        raise NotImplementedError

    def fit(self, x: Array, y: Array, ks: Array, means: Floats, seed: int) -> ImpliedPrior:
        """`means` are the predictions', as (prompts, k) or (prompts, k, symbols)."""
        raise NotImplementedError

    def distance(self, one: Any, other: Any) -> float:
        raise NotImplementedError

    def groups(self, world: Any) -> Iterator[Row]:
        """Its columns of ``priors.parquet``."""
        raise NotImplementedError

    def names(self, has_truth: bool) -> set[str]:
        """The values of the `metric` column that a fit fills, at the last k."""
        return {"prior_unexplained", "prior_groups", *[self.distance_name] * has_truth}

    def estimates(self, found: ImpliedPrior, truth: Any) -> dict[str, Estimate]:
        values = {"prior_unexplained": found.estimate, "prior_groups": Estimate(found.world.groups)}
        if truth:
            values[self.distance_name] = Estimate(self.distance(found.world, truth))
        return values | dict(found.measures)


class LinearMixtures(Family):
    distance_name = "prior_w_distance"

    def check(self, prompts: int, ks: Array) -> None:
        self.signature.require_real("fitting a linear mixture")
        if self.request.discount:
            raise BadKeyError("discount", "is fitted only to symbols, as of a markov_mixture")
        linear_mixture.check_size(prompts, len(ks), self.signature.d, self.request.groups)

    def fit(self, x: Array, y: Array, ks: Array, means: Floats, seed: int) -> ImpliedPrior:
        return linear_mixture.fit_linear_mixture(x, y, ks, means, self.request.groups, seed)

    def distance(self, one: Any, other: Any) -> float:
        return linear_mixture.centre_distance(one, other)

    def groups(self, world: Any) -> Iterator[Row]:
        """A spread that is no single number is left empty."""
        sigmas = {spread.key: spread.sigma for spread in world.spreads if spread.is_one_number}
        for weight, mu, w in zip(world.shares, *world.centres, strict=True):
            yield {"weight": weight, "mu": mu, "w": w, **sigmas}


class MarkovMixtures(Family):
    distance_name = "prior_distance"

    def check(self, prompts: int, ks: Array) -> None:
        symbols = self.signature.label_classes or 0
        chain_mixture.check_size(prompts, ks, symbols, self.memory, self.request.groups)

    def fit(self, x: Array, y: Array, ks: Array, means: Floats, seed: int) -> ImpliedPrior:
        settings = self.memory, self.request.groups, self.request.discount
        return chain_mixture.fit_chain_mixture(y, ks, means, *settings, seed)

    def distance(self, one: Any, other: Any) -> float:
        return chain_mixture.chain_distance(one, other)

    def groups(self, world: Any) -> Iterator[Row]:
        shares = chain_mixture.cumulative_shares(world, np.linspace(0, 1, BINS + 1))[:, 0]
        for weight, alpha, own in zip(world.shares, world.alpha, shares, strict=True):
            yield {"weight": weight, "alpha": alpha, "density": BINS * np.diff(own)}

    def names(self, has_truth: bool) -> set[str]:
        plain = [chain_mixture.WITHOUT_DISCOUNT] * self.request.discount
        return super().names(has_truth) | {*chain_mixture.MEASURES, *plain}


def family_for(request: PriorRequest, signature: Signature, memory: int) -> Family:
    has_symbols = signature.label_classes and not signature.d
    return (MarkovMixtures if has_symbols else LinearMixtures)(request, signature, memory)
