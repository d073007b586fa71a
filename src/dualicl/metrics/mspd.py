"""The mean of `spd` over k = 1 to d - 1, where the examples leave w open. Its row is at d - 1.

Each prompt is averaged first, so the standard error allows for the correlation between its k.
"""

from itertools import islice
from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.core.records import Floats
from dualicl.metrics.base import MetricInput, Paired, Samples
from dualicl.predictors.base import Predict


class Mspd(Paired):
    """Gives ``mspd_to_<name>``, for `bayes` and each of `compare_with`."""

    kind: Literal["mspd"] = "mspd"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        values, d = super().planned(values, context), context.world.signature.d
        if d == 1:
            raise ValueError("mspd averages over k = 1 to d - 1, so it needs d ≥ 2")
        if missing := set(range(1, d)) - set(context.prompts.k):
            raise ValueError(
                f"mspd averages over k = 1 to {d - 1}, but prompts.k lacks {min(missing)}"
            )
        return values

    def measure(self, scored: MetricInput) -> Samples:
        d = len(scored.prompts.query(scored.position))
        if scored.k != d - 1:
            return

        def answers(predict: Predict) -> Floats:
            wanted = islice(
                predict(scored.prompts), scored.prompts.ks.index(1), scored.position + 1
            )
            return np.array([prediction.mean for prediction in wanted])

        own = answers(scored.predict)
        for name, (_, other) in scored.references.items():
            yield f"mspd_to_{name}", ((own - answers(other)) ** 2).mean(axis=0) / d
