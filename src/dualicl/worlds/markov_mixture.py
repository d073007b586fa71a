"""Mixtures of Markov chains with Dirichlet rows. Of order 0, they are coins and dice."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, WithJsonSchema, model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Natural, NonEmpty, Positive, Spec, nesting
from dualicl.worlds.base import Weights, World, as_shares, with_equal_weights
from dualicl.worlds.shared.contexts import Tally, check_table_size, order_of, pick

#: Of groups times symbols, which each prediction handles, and of all parameters.
MAX_PROBABILITIES, MAX_PARAMETERS = 4096, 2**19
Row = Annotated[tuple[Positive, ...], NonEmpty]
Table = Annotated[tuple[Row, ...], NonEmpty]


class Shorthand(Spec):
    #: The number of symbols, if `alpha` is one number: a single group whose parameters all have it.
    symbols: Count | None = Field(None, ge=2)


class _Symmetric(Spec):
    order: Natural = 1
    alpha: Positive


class MarkovMixture(World):
    """In group m, the distribution after context c is drawn from Dirichlet(``alpha[m][c]``).

    >>> coins = MarkovMixture(order=0, alpha=[[[8, 2]], [[2, 8]]])
    >>> coins.mean_chains[0].tolist()
    [[0.8, 0.2]]
    """

    kind: Literal["markov_mixture"] = "markov_mixture"
    samples_on_device: ClassVar[bool] = False
    is_scored_by_likelihood: ClassVar[bool] = True
    #: How many symbols make a context. A sequence starts as if after zeros. Contexts × symbols is
    #: at most 16,384.
    order: Natural = 1
    #: The Dirichlet parameters, as ``alpha[group][context][symbol]``, with contexts read as
    #: numbers, oldest symbol first; or one number, with `symbols`. At most 4,096 / symbols groups.
    alpha: Annotated[tuple[Table, ...], NonEmpty, WithJsonSchema({})]
    #: The groups' probabilities, which must sum to 1. By default, equal.
    weights: Weights = ()

    shorthand = Shorthand

    @classmethod
    def expand(cls, values: dict[str, Any], short: Shorthand, context: Any) -> dict[str, Any]:
        if short.symbols and "alpha" in values:
            if nesting(values["alpha"]):
                raise BadKeyError("symbols", "goes only with an alpha that is a single number")
            given = _Symmetric(**{key: values[key] for key in values.keys() & {"order", "alpha"}})
            _check_table(short.symbols, given.order)
            values["alpha"] = [[[given.alpha] * short.symbols] * short.symbols**given.order]
        elif "alpha" in values and nesting(values["alpha"]) < 3:
            raise BadKeyError(
                "alpha",
                "must be alpha[group][context][symbol], as in [[[8, 2]], [[2, 8]]] for two coins; "
                "or one number for all, with the key symbols",
            )
        return with_equal_weights(values, "alpha")

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.symbols < 2:
            raise BadKeyError("alpha", "a row needs a parameter for each of at least two symbols")
        _check_table(self.symbols, self.order)
        most = min(MAX_PROBABILITIES, MAX_PARAMETERS // self.contexts) // self.symbols
        if self.groups > most:
            raise BadKeyError(
                "alpha", f"{self.groups:,} such groups are past the limit of {most:,}"
            )
        for group, table in enumerate(self.alpha, start=1):
            for context, row in enumerate(table, start=1):
                if len(row) != self.symbols:
                    cause = f"has {len(row)} symbols, but the first row has {self.symbols}"
                    raise BadKeyError(f"alpha[{group}][{context}]", cause)
            if len(table) != self.contexts:
                fitting = order_of(len(table), self.symbols)
                hint = "" if fitting is None else f"; is it order {fitting}?"
                raise BadKeyError(
                    f"alpha[{group}]",
                    f"has {len(table)} rows, but order {self.order} with {self.symbols} symbols "
                    f"has {self.contexts} contexts{hint}",
                )
        if len(self.weights) != self.groups:
            cause = f"has {len(self.weights)} entries, but alpha has {self.groups} groups"
            raise BadKeyError("weights", cause)
        return self

    @property
    def groups(self) -> int:
        return len(self.alpha)

    @property
    def symbols(self) -> int:
        return len(self.alpha[0][0])

    @property
    def contexts(self) -> int:
        return self.symbols**self.order

    @property
    def memory(self) -> int:
        return self.order

    @property
    def signature(self) -> Signature:
        return Signature(0, self.symbols, self.symbols)

    @property
    def shares(self) -> Floats:
        return as_shares(self.weights)

    @property
    def mean_chains(self) -> Floats:
        """(groups, contexts, symbols): each group's centre."""
        alpha = np.array(self.alpha)
        return alpha / alpha.sum(axis=2, keepdims=True)

    @property
    def shifting_rate(self) -> float:
        return 1 / (self.contexts * float(np.sum(self.alpha, axis=2).max()))

    @property
    def work_per_answer(self) -> float:
        return 10 * self.groups * self.symbols

    def changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        keys, values = super().changed(changes), np.unique(self.alpha)
        if "alpha" not in changes and self.groups == len(values) == 1:
            keys["alpha"] = values.item()  # which suits any order
        if not nesting(keys["alpha"]):
            keys.setdefault("symbols", self.symbols)
        groups = len(keys["alpha"]) if nesting(keys["alpha"]) else 1
        return keys if groups == self.groups or "weights" in changes else keys | {"weights": None}

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        """By Pólya's urn, which has the same distribution and cannot underflow at a tiny alpha."""
        alpha, group = np.array(self.alpha), draws.categorical(self.weights, count)
        tally, y = Tally(count, self.contexts, self.symbols), np.empty((count, length), np.int64)
        for k, spot in enumerate(draws.uniform(length, count)):
            y[:, k] = pick(alpha[group, tally.context] + tally.counts, spot)
            tally.read(y[:, k])
        return Sample(np.zeros((count, length, 0), np.int64), y, y)


def _check_table(symbols: int, order: int) -> None:
    try:
        check_table_size(symbols, order)
    except ValueError as error:
        raise BadKeyError("order", str(error)) from None
