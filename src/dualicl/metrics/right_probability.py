"""For text: the probability of the right answer, which has less noise than the accuracy."""

from typing import Any, Literal

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.records import Array, Floats
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class RightProbability(OfAnswers):
    """``probability_gain`` takes off what that label gets on the seed's other queries. With biased
    labels, ``retrieval_probability`` is that of the pretrained skill's answer.
    """

    kind: Literal["right_probability"] = "right_probability"
    needs = "language_model, concept_selection, majority or chance"
    # Planning fills in both.
    has_options: SkipJsonSchema[bool] = True
    is_biased: SkipJsonSchema[bool] = False

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        task = context.prompts.task
        return values | {"has_options": task.has_options, "is_biased": task.is_biased}

    def applies_to(self, predictor: Any) -> bool:
        return predictor.has_probabilities

    def names(self, world: Any) -> tuple[str, ...]:
        further = ["probability_gain"] if self.has_options else []
        if self.is_biased:
            further.append("retrieval_probability")
        return (self.kind, *further)

    def measure(self, scored: MetricInput) -> Samples:
        def chances(outputs: list[str]) -> Floats:
            pairs = zip(self.given(scored).answers, outputs, strict=True)
            return np.array([answer.probabilities.get(output, np.nan) for answer, output in pairs])

        truth = scored.clean.tolist()
        yield self.kind, chances(truth)
        if self.has_options:
            labels, own = np.unique(truth, return_inverse=True)
            table = np.array([chances([label] * len(truth)) for label in labels]).T
            yield "probability_gain", gain_parts(table, own)
        if self.is_biased:
            yield "retrieval_probability", chances(self.retrieved(scored))


def gain_parts(chances: Floats, truth: Array) -> Floats:
    """From (queries, labels) probabilities: jackknife pseudo-values, whose mean is the gain.

    A model that ignores its input gains exactly 0, whatever labels it likes. There is no gain
    without two queries, or where they do not share their options.
    """
    known = ~np.isnan(chances).any(axis=1)
    parts, n = np.full(len(truth), np.nan), int(known.sum())
    if n < 2:
        return parts
    chances, truth = chances[known], truth[known]
    own, counts = chances[range(n), truth], np.bincount(truth, minlength=chances.shape[1])
    # Each query's sum, over all the others, of what the two lose by swapping their labels.
    losses = n * own + own.sum() - chances @ counts - chances.sum(axis=0)[truth]
    gain = losses.sum() / (2 * n * (n - 1))
    parts[known] = gain + (losses - losses.mean()) / max(n - 2, 1)
    return parts
