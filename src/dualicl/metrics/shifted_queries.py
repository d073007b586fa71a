"""Normalised risk on queries that are not drawn as the examples were (Garg et al.)."""

from typing import Any, Literal

import numpy as np

from dualicl.core.records import Floats
from dualicl.inference.shared.least_squares import least_squares_weights
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.requery import Requery, Subject


class ShiftedQueries(Requery):
    """Gives ``free_query_risk`` (isotropic, wherever the examples lie), ``orthogonal_query_risk``
    (to every example, at the free query's length, while k < d) and ``repeated_query_risk`` (one of
    the examples, from k = 1).
    """

    kind: Literal["shifted_queries"] = "shifted_queries"

    def names(self, world: Any) -> tuple[str, ...]:
        return tuple(f"{name}_query_risk" for name in ("free", "orthogonal", "repeated"))

    def probe(self, subject: Subject) -> Samples:
        count, k, d = subject.x.shape
        free = self.source.input_scale * subject.draws.normal(count, d)
        queries = {"free": free}
        if k < d:
            queries["orthogonal"] = _orthogonal(free, subject.x)
        if k > 0:
            chosen = subject.draws.generator.integers(k, size=count)
            queries["repeated"] = subject.x[np.arange(count), chosen]
        stacked = np.stack(list(queries.values()), axis=1)
        errors = (subject.ask(stacked) - subject.truth(stacked)) ** 2 / self.source.label_variance
        yield from zip((f"{name}_query_risk" for name in queries), errors.T, strict=True)


def _orthogonal(query: Floats, x: Floats) -> Floats:
    rest = query - least_squares_weights(x, np.einsum("pei,pi->pe", x, query))
    return rest * (np.linalg.norm(query, axis=1) / np.linalg.norm(rest, axis=1))[:, None]
