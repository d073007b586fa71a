"""The variance of a prediction over the orders of its examples.

It is half the squared change under one random reordering. Bayes has none in a world whose
examples are exchangeable, so there it is a part of the gap to Bayes that averaging would remove.
"""

from typing import Any, Literal, cast

import numpy as np
from pydantic import Field

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws, Stream
from dualicl.core.spec import Count
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.metrics.shared.questioning import among_first


class OrderSensitivity(Metric):
    kind: Literal["order_sensitivity"] = "order_sensitivity"
    #: How many of the prompts are reordered. Each k costs a pass of the model over them.
    prompts: Count = Field(500, ge=2)

    @property
    def needs_sequences(self) -> bool:
        return True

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
        rows = np.arange(count)[:, None]
        reordered = Sequences((k,), prompts.x[rows, order], prompts.y[rows, order], prompts.first)
        again = next(scored.predict(reordered))
        yield self.kind, again.squared_gap(scored.prediction.first(count)) / 2
