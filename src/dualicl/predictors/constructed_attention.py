"""One linear attention layer whose weights are set to take a gradient step (von Oswald et al.)."""

from typing import Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.nn.unnormalised import descending_layer
from dualicl.predictors.shared.one_step import OneStep


class ConstructedAttention(OneStep):
    kind: Literal["constructed_attention"] = "constructed_attention"

    def fit_predict(self, x: Floats, y: Floats, query: Floats, seed: int) -> Floats:
        _, k, d = x.shape
        start = self.first_weights(d)
        # The query's label slot holds minus its prediction, before the layer as after it.
        last = np.column_stack([query, -query @ start])
        tokens = np.concatenate([np.dstack([x, y]), last[:, None]], axis=1)
        return -descending_layer(start, self.step_size(k, seed))(tokens)[:, -1, -1]
