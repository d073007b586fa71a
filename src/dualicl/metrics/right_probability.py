"""For text: the probability of the right answer, which has less noise than the accuracy."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.episodes import Item, TextPrediction
from dualicl.core.records import Array, Floats
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class RightProbability(OfAnswers):
    """``macro_probability`` counts each class the same, so a liking for one label cancels.

    With biased labels, ``retrieval_probability`` is that of the pretrained skill's answer.
    """

    kind: Literal["right_probability"] = "right_probability"
    needs = "language_model, concept_selection, majority or chance"
    # Planning fills in both.
    has_options: SkipJsonSchema[bool] = True
    is_biased: SkipJsonSchema[bool] = False

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        task = context.prompts.task
        return values | {"has_options": task.has_options, "is_biased": task.is_biased}

    def applies_to(self, predictor: Any) -> bool:
        return predictor.has_probabilities

    def names(self, world: Any) -> tuple[str, ...]:
        further = ["macro_probability"] * self.has_options
        return (self.kind, *further, *["retrieval_probability"] * self.is_biased)

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        def chances(outputs: list[str]) -> Floats:
            pairs = zip(given.answers, outputs, strict=True)
            return np.array([answer.probabilities.get(output, np.nan) for answer, output in pairs])

        truth = [query.output for query in queries]
        yield self.kind, chances(truth)
        if self.has_options:
            yield "macro_probability", macro_parts(chances(truth), np.array(truth))
        if self.is_biased:
            yield "retrieval_probability", chances([query.retrieved for query in queries])


def macro_parts(values: Floats, classes: Array) -> Floats:
    """A number per query, whose mean is that of the means of the `classes` that occur.

    They vary only within classes, and by as much as gives that mean's standard error.
    """
    known, parts = ~np.isnan(values), np.full(len(values), np.nan)
    if known.any():
        _, own, counts = np.unique(classes[known], return_inverse=True, return_counts=True)
        means = np.bincount(own, values[known]) / counts
        stretch = counts.mean() / np.sqrt(counts * np.maximum(counts - 1, 1))
        parts[known] = means.mean() + stretch[own] * (values[known] - means[own])
    return parts
