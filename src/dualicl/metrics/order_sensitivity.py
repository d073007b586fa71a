"""The variance of a prediction over the orders of its examples.

It is half the squared change under one random reordering. Bayes has none in a world whose
examples are exchangeable, so there it is a part of the gap to Bayes that averaging would remove.
A Markov chain's symbols are reordered only in ways that keep the counts of its transitions.
"""

from typing import Any, Literal, cast

import numpy as np
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.records import Array
from dualicl.core.spec import Count, Natural
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.metrics.shared.questioning import among_first


class OrderSensitivity(Metric):
    kind: Literal["order_sensitivity"] = "order_sensitivity"
    #: How many of the prompts are reordered. Each k costs a pass of the model over them.
    prompts: Count = Field(500, ge=2)
    reads_first_prompts = True
    #: The world's, filled in by planning.
    memory: SkipJsonSchema[Natural] = 0

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        return values | {"memory": context.world.memory}

    def extra_prompts(self, source: Any) -> float:
        return self.prompts * len(source.k) / 2

    def measure(self, scored: MetricInput) -> Samples:
        prompts, k = cast(Sequences, scored.prompts), scored.k
        if not (count := among_first(self.prompts, scored)):
            return
        if k < 2:
            yield self.kind, np.zeros(count)
            return
        order = np.tile(np.arange(k + 1), (count, 1))
        rng = Draws(scored.seed, Stream.EVALUATION, prompts.first, k).generator
        order[:, :k] = rng.permuted(order[:, :k], axis=1)
        if self.memory:
            order[:, :k] = _by_excursions(prompts.y[:count, :k], self.memory, order[:, :k])
        rows = np.arange(count)[:, None]
        reordered = Sequences((k,), prompts.x[rows, order], prompts.y[rows, order], prompts.first)
        again = next(scored.predict(reordered))
        yield self.kind, again.squared_gap(scored.prediction.first(count)) / 2


def _by_excursions(y: Array, memory: int, ranks: Array) -> Array:
    """An order of `y` in which the stretches between visits to its last context follow `ranks`."""
    padded = np.pad(y, ((0, 0), (memory, 0)))
    contexts = np.lib.stride_tricks.sliding_window_view(padded, memory, axis=1)
    stretch = (contexts[:, :-1] == contexts[:, -1:]).all(axis=2).cumsum(axis=1)
    # What comes before the first visit stays in front.
    places = np.where(stretch > 0, np.take_along_axis(ranks, stretch - 1, axis=1), -1)
    return places.argsort(axis=1, kind="stable")
