"""For text with options: the mean F1 of the classes among each seed's queries."""

from typing import Any, Literal

import numpy as np

from dualicl.core.context import Context
from dualicl.core.records import Floats
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_answers import OfAnswers


class MacroF1(OfAnswers):
    kind: Literal["macro_f1"] = "macro_f1"

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        if not context.prompts.task.has_options:
            raise ValueError(
                f"macro_f1 needs labels to choose from, and {context.prompts.task.kind} has none"
            )
        return values

    def measure(self, scored: MetricInput) -> Samples:
        yield self.kind, macro_f1_parts(scored.clean, scored.prediction.mode())


def macro_f1_parts(truth: np.ndarray, given: np.ndarray) -> Floats:
    """A number per query, whose mean is the macro-F1 over the classes that occur in `truth`.

    F1 is no mean over queries. These are its jackknife pseudo-values, centred on it, so that the
    usual standard error of their mean is the jackknife's.
    """
    classes = np.unique(truth)
    is_true, is_given = truth[:, None] == classes, given[:, None] == classes
    marks = np.stack([is_true & is_given, is_true, is_given]).astype(np.float64)
    totals = marks.sum(axis=1, keepdims=True)
    whole = _macro_f1(totals)
    if len(truth) == 1:
        return whole
    without_each = _macro_f1(totals - marks)
    return whole + (len(truth) - 1) * (without_each.mean() - without_each)


def _macro_f1(counts: Floats) -> Floats:
    """From (hits, true, given) counts, each (cases, classes)."""
    hits, true, given = counts
    return (2 * hits / np.maximum(true + given, 1)).sum(axis=1) / (true > 0).sum(axis=1)
