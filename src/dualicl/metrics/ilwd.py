"""Akyürek et al.'s implicit linear weight difference: |implied w - a reference's implied w|²."""

from typing import Any, Literal

from pydantic import Field

from dualicl.core.context import Context
from dualicl.core.spec import Count
from dualicl.metrics.base import MetricInput, Paired, Samples
from dualicl.metrics.shared.questioning import (
    QUERIES_PER_DIMENSION,
    AnySource,
    among_first,
    fresh_queries,
    implied_weights,
    with_source,
)


class Ilwd(Paired):
    """Gives ``ilwd_to_<name>``, for `bayes` and each of `compare_with`."""

    kind: Literal["ilwd"] = "ilwd"
    #: Filled in by planning: the prompts, from which fresh queries are drawn.
    source: AnySource
    #: How many of the first prompts are used. Each costs 4d predictions at each k.
    prompts: Count = Field(200, ge=2, le=5000)
    reads_first_prompts = True

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        return super().planned(with_source("ilwd", values, context), context)

    def extra_prompts(self, source: Any) -> float:
        return self.prompts * QUERIES_PER_DIMENSION * source.signature.d * len(source.k) / 2

    def measure(self, scored: MetricInput) -> Samples:
        if not (count := among_first(self.prompts, scored)):
            return
        queries = fresh_queries(self.source, count, scored)
        own = implied_weights(queries, scored.predict, scored)
        for name, (_, other) in scored.references.items():
            difference = own - implied_weights(queries, other, scored)
            yield f"ilwd_to_{name}", (difference**2).sum(axis=1)
