"""For class labels: how often the most probable of the allowed classes is the clean label."""

from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.core.spec import Count
from dualicl.metrics.base import Metric, MetricInput, Samples


class Accuracy(Metric):
    kind: Literal["accuracy"] = "accuracy"
    # The prompts set both, where they have them.
    #: Only the first so many classes are allowed.
    choices: Count | None = None
    #: Runs of so many labels mean the same.
    synonyms: Count = 1

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        if not context.world.signature.label_classes:
            raise ValueError("this metric needs class labels, but the world has real ones")
        own = [key for key in ("choices", "synonyms") if hasattr(context.prompts, key)]
        return {key: getattr(context.prompts, key) for key in own} | values

    def measure(self, scored: MetricInput) -> Samples:
        answers = scored.prediction.value[: self.choices].argmax(axis=0)
        right = answers // self.synonyms == scored.clean // self.synonyms
        yield self.kind, right.astype(np.float64)
