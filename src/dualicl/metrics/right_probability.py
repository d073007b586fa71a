"""For text: the probability of the right answer, which has less noise than the accuracy."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.episodes import Item, TextPrediction
from dualicl.metrics.base import Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class RightProbability(OfAnswers):
    """With biased labels, ``retrieval_probability`` is that of the pretrained skill's answer."""

    kind: Literal["right_probability"] = "right_probability"
    needs = "language_model, concept_selection, majority or chance"
    #: Filled in by planning.
    is_biased: SkipJsonSchema[bool] = False

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        return values | {"is_biased": context.prompts.task.is_biased} if context else values

    def applies_to(self, predictor: Any) -> bool:
        return predictor.has_probabilities

    def names(self, world: Any) -> tuple[str, ...]:
        return (self.kind, *["retrieval_probability"] * self.is_biased)

    def of_answers(self, given: TextPrediction, queries: Sequence[Item]) -> Samples:
        for name, part in zip(self.names(None), ("output", "retrieved"), strict=False):
            pairs = zip(given.answers, queries, strict=True)
            yield name, np.array([a.probabilities.get(getattr(q, part), np.nan) for a, q in pairs])
