"""The key `implied_prior` of an experiment, and the families of priors that it can fit."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.records import Array, Floats, Row, Signature
from dualicl.core.spec import BadKeyError, Count, Spec, Unkeyed
from dualicl.implied import chain_mixture, linear_mixture
from dualicl.implied.result import BY_TRUTH, GAIN, ImpliedPrior
from dualicl.results.selection import Names


class PriorRequest(Spec):
    """Whose prior to fit, and how. A name, or a list of names, stands for `of`."""

    #: The predictors whose prior is fitted.
    of: Annotated[Names, Unkeyed]
    #: The fitted prior's number of groups, at most 24. By default, the number that held-out prompts
    #: choose.
    groups: Count | None = None
    #: How many of the experiment's prompts the fit uses, at most. It needs 20 or more.
    prompts: Count = 1000
    #: For coins and chains: also fit a factor by which each older symbol counts for less.
    discount: bool = False


def _written_short(given: Any) -> Any:
    return given if isinstance(given, Mapping | PriorRequest) else {"of": given}


AnyPriorRequest = Annotated[
    PriorRequest,
    BeforeValidator(_written_short, json_schema_input_type=str | list[str] | PriorRequest),
]


class Family:
    #: The metric that says how far a fit is from the world's own prior.
    distance_name: str

    def __init__(self, request: PriorRequest, signature: Signature, memory: int) -> None:
        self.request, self.signature, self.memory = request, signature, memory

    def check(self, prompts: int, ks: Array) -> None:
        raise NotImplementedError

    def fit(
        self, x: Array, y: Array, ks: Array, means: Floats, seed: int, truth: Any
    ) -> ImpliedPrior:
        """`means` are the predictions', as (prompts, k) or (prompts, k, symbols)."""
        raise NotImplementedError

    def groups(self, world: Any) -> Iterator[Row]:
        """Its columns of ``priors.parquet``."""
        raise NotImplementedError

    def names(self, has_truth: bool) -> set[str]:
        """The values of the `metric` column that a fit fills, at the last k."""
        beside_truth = {self.distance_name, BY_TRUTH, GAIN} if has_truth else set()
        return {"prior_unexplained", "prior_groups", *beside_truth}


class LinearMixtures(Family):
    distance_name = linear_mixture.DISTANCE

    def check(self, prompts: int, ks: Array) -> None:
        self.signature.require_real("fitting a linear mixture")
        if self.request.discount:
            raise BadKeyError("discount", "is fitted only to symbols, as of a markov_mixture")
        linear_mixture.check_size(prompts, len(ks), self.signature.d, self.request.groups)

    def fit(
        self, x: Array, y: Array, ks: Array, means: Floats, seed: int, truth: Any
    ) -> ImpliedPrior:
        return linear_mixture.fit_linear_mixture(x, y, ks, means, self.request.groups, seed, truth)

    def groups(self, world: Any) -> Iterator[Row]:
        """A spread that is no single number is left empty."""
        sigmas = {spread.key: spread.sigma for spread in world.spreads if spread.is_one_number}
        for weight, mu, w in zip(world.shares, *world.centres, strict=True):
            yield {"weight": weight, "mu": mu, "w": w, **sigmas}


class MarkovMixtures(Family):
    distance_name = chain_mixture.DISTANCE

    def check(self, prompts: int, ks: Array) -> None:
        symbols = self.signature.label_classes or 0
        chain_mixture.check_size(prompts, ks, symbols, self.memory, self.request.groups)

    def fit(
        self, x: Array, y: Array, ks: Array, means: Floats, seed: int, truth: Any
    ) -> ImpliedPrior:
        settings = self.memory, self.request.groups, self.request.discount
        return chain_mixture.fit_chain_mixture(y, ks, means, *settings, seed, truth)

    def groups(self, world: Any) -> Iterator[Row]:
        parts = world.shares, world.alpha, chain_mixture.densities(world)
        for weight, alpha, density in zip(*parts, strict=True):
            yield {"weight": weight, "alpha": alpha, "density": density}

    def names(self, has_truth: bool) -> set[str]:
        plain = [chain_mixture.WITHOUT_DISCOUNT] if self.request.discount else []
        return super().names(has_truth) | {*chain_mixture.MEASURES, *plain}


def family_for(request: PriorRequest, signature: Signature, memory: int) -> Family:
    has_symbols = signature.label_classes and not signature.d
    return (MarkovMixtures if has_symbols else LinearMixtures)(request, signature, memory)
