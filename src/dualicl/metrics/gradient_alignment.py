"""The cosine of a prediction's gradient in its query with w, and with w's projection."""

from typing import Any, Literal

import numpy as np

from dualicl.metrics.base import Samples
from dualicl.metrics.gradient_agreement import cosine, query_gradients
from dualicl.metrics.shared.requery import Requery, Subject


class GradientAlignment(Requery):
    """Gives ``gradient_cosine_w`` and, for w projected on the examples' span,
    ``gradient_cosine_projected_w``, from k = 1. It is for `linear_functions`.
    """

    kind: Literal["gradient_alignment"] = "gradient_alignment"

    needs_linear = True

    def names(self, world: Any) -> tuple[str, ...]:
        return ("gradient_cosine_w", "gradient_cosine_projected_w")

    def probe(self, subject: Subject) -> Samples:
        count, k, d = subject.x.shape
        if k == 0:
            return
        direction = query_gradients(subject.scored.predict, subject.scored, count)
        w = subject.truth(np.broadcast_to(np.eye(d), (count, d, d)))
        yield "gradient_cosine_w", cosine(direction, w)
        yield "gradient_cosine_projected_w", cosine(direction, subject.projected_w())
