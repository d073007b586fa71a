"""Counts how often each symbol has followed the current context, within the sequence."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.prediction import Categorical, Prediction
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Count, Natural, Positive
from dualicl.predictors.base import Predict, Predictor
from dualicl.worlds.shared.contexts import Tally, check_table_size


class Ngram(Predictor):
    kind: Literal["ngram"] = "ngram"
    #: How many symbols make a context: 0 is the unigram, 1 the bigram. By default, the world's.
    order: Natural
    #: Added to every count: 1 is Laplace's rule, 1/2 Krichevsky and Trofimov's.
    pseudocount: Positive = 1.0
    #: Filled in by planning.
    symbols: SkipJsonSchema[Count]

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        world = context.world
        if world.signature.d or world.has_delimiters:
            raise ValueError(f"ngram needs bare symbols, as of a markov_mixture, not {world.kind}")
        return {"order": world.memory, **values, "symbols": world.signature.label_classes}

    @model_validator(mode="after")
    def _check_size(self) -> "Ngram":
        try:
            check_table_size(self.symbols, self.order)
        except ValueError as error:
            raise BadKeyError("order", str(error)) from None
        return self

    def offers(self, interface: type) -> bool:
        return issubclass(Categorical, interface)

    def build(self, setup: Setup) -> Predict:
        return self._predict

    def _predict(self, prompts: Sequences) -> Iterator[Prediction]:
        tally, seen = Tally(len(prompts.y), self.symbols**self.order, self.symbols), 0
        for k in prompts.ks:
            for symbol in prompts.y[:, seen:k].T:
                tally.read(symbol)
            seen, counts = k, tally.counts.T + self.pseudocount
            yield Categorical(np.log(counts / counts.sum(axis=0)))
