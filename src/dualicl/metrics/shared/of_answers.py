"""What is measured of answers in text: for the queries of one episode, a number each."""

from collections.abc import Sequence

import numpy as np

from dualicl.core.episodes import Answer, Item
from dualicl.core.records import Floats
from dualicl.worlds.shared.text import TextWorld

#: Counts of what went wrong in asking, as shares of the prompts.
TALLIES = ("unparsable", "too_long")
AGAINST_RIVALS = ("zero_shot_accuracy", "in_context_accuracy", "rec2ftp", "rec2ftp_baseline")


def names(world: TextWorld) -> tuple[str, ...]:
    further = ["macro_f1"] * world.has_options + ["retrieval_error_rate"] * world.is_biased
    return ("accuracy", "error_rate", *further, *TALLIES)


def measure(queries: Sequence[Item], answers: Sequence[Answer]) -> dict[str, Floats]:
    """An unparsable reply is an error too. NaN leaves a query out of that mean."""
    given = np.array([answer.output or "" for answer in answers])
    truth = np.array([query.output for query in queries])
    too_long = np.array([answer.too_long for answer in answers])
    found = {"accuracy": given == truth, "error_rate": given != truth}
    found |= {"unparsable": (given == "") & ~too_long, "too_long": too_long}
    if queries[0].options:
        found["macro_f1"] = macro_f1_parts(truth, given)
    if queries[0].retrieved:
        found["retrieval_error_rate"] = given != [query.retrieved for query in queries]
    if answers[0].rivals:
        zero_shot, in_context = (
            truth == [answer.rivals[name] for answer in answers]
            for name in ("zero_shot", "in_context")
        )
        # Of the mistakes that fine-tuning mends, the share that context mends; and of all.
        mended = np.where(~zero_shot & found["accuracy"], in_context, np.nan)
        values = (zero_shot, in_context, mended, np.where(zero_shot, np.nan, in_context))
        found |= dict(zip(AGAINST_RIVALS, values, strict=True))
    for name in {name for answer in answers for name in answer.measures}:
        found[name] = np.array([answer.measures.get(name, np.nan) for answer in answers])
    return {name: values.astype(np.float64) for name, values in found.items()}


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
