"""How the gradient of a prediction in its query agrees with a reference's (von Oswald et al.)."""

from typing import Literal

import numpy as np
from pydantic import Field

from dualicl.core.blocks import Sequences
from dualicl.core.records import Floats
from dualicl.core.spec import Count
from dualicl.metrics.base import MetricInput, Paired, Samples
from dualicl.metrics.shared.questioning import among_first, answers_to
from dualicl.predictors.base import Predict

#: The step of a central difference, as a share of the queries' size. It suits float32 too.
STEP = 1e-3


class GradientAgreement(Paired):
    """Gives ``gradient_cosine_to_<name>`` and ``gradient_distance_to_<name>``, for `bayes` and each
    of `compare_with`. The cosine is 0 where a gradient vanishes.
    """

    kind: Literal["gradient_agreement"] = "gradient_agreement"
    #: How many of the first prompts are used.
    prompts: Count = Field(1000, ge=2, le=5000)
    reads_first_prompts = True

    @property
    def stems(self) -> tuple[str, ...]:
        return ("gradient_cosine", "gradient_distance")

    def measure(self, scored: MetricInput) -> Samples:
        if not (count := among_first(self.prompts, scored)):
            return
        own = query_gradients(scored.predict, scored, count)
        for name, (_, other) in scored.references.items():
            theirs = query_gradients(other, scored, count)
            yield f"gradient_cosine_to_{name}", cosine(own, theirs)
            yield f"gradient_distance_to_{name}", np.linalg.norm(own - theirs, axis=1)


def cosine(a: Floats, b: Floats) -> Floats:
    """Of each pair of rows; 0 where a predictor is flat, as nearest neighbours and trees are."""
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.divide(np.vecdot(a, b), lengths, out=np.zeros(len(a)), where=lengths > 0)


def query_gradients(predict: Predict, scored: MetricInput, count: int) -> Floats:
    """(count, d). A network differentiates itself; anything else gets central differences."""
    if hasattr(predict, "query_gradient") and isinstance(block := scored.prompts, Sequences):
        first = Sequences(block.ks, block.x[:count], block.y[:count])
        return predict.query_gradient(first, scored.k).T
    queries = scored.prompts.query(scored.position).T[:count, None]
    step = STEP * (np.sqrt(np.mean(queries**2)) or 1.0)
    offsets = step * np.eye(queries.shape[-1])
    above, below = (answers_to(queries + sign * offsets, predict, scored) for sign in (1, -1))
    return (above - below) / (2 * step)
