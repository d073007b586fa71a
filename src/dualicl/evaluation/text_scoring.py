"""Scores answers in text: means over queries, seeds and tasks, with their standard errors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dualicl.core.episodes import Answer, Case, TextPrediction
from dualicl.core.estimate import Estimate, mean_over_tasks
from dualicl.core.records import Floats
from dualicl.metrics.base import Metric, MetricInput, Reference, measure_all

#: Counts of what went wrong in asking, which are no samples of a chance.
TALLIES = ("unparsable", "too_long")


class Answered(NamedTuple):
    case: Case
    prediction: TextPrediction
    #: Other predictors' answers to the same case, by their names.
    references: Mapping[str, TextPrediction] = {}


def by_case(cases: Sequence[Case], answers: Iterable[Answer]) -> list[TextPrediction]:
    """`answers` has one for each query of each case, in order."""
    every = iter(list(answers))  # to its end, where a predictor notes its facts
    return [TextPrediction(list(islice(every, len(case.episode.queries)))) for case in cases]


def on_task(metric: str, task: str) -> str:
    return f"{metric}_on_{task}"


def score_answers(
    answered: Iterable[Answered], metrics: Sequence[Metric]
) -> dict[tuple[str, int], Estimate]:
    """(metric, k) -> estimate: the mean over tasks and, if there are several, each one's own."""
    cells = defaultdict(list)
    for entry in answered:
        cells[entry.case.k, entry.case.episode.task].append(entry)
    tasks = {task for _, task in cells}
    by_task: dict[tuple[str, int], dict[str, Estimate]] = defaultdict(dict)
    for (k, task), entries in cells.items():
        for metric, estimate in _score_cell(entries, metrics).items():
            by_task[metric, k][task] = estimate
    estimates = {}
    for (metric, k), found in by_task.items():
        if len(found) == len(tasks):
            estimates[metric, k] = mean_over_tasks(list(found.values()))
        if len(tasks) > 1:
            estimates |= {(on_task(metric, task), k): value for task, value in found.items()}
    return dict(sorted(estimates.items()))


def _score_cell(entries: Sequence[Answered], metrics: Sequence[Metric]) -> dict[str, Estimate]:
    # A mean over the prompts that fit would favour short ones, so one that does not leaves none.
    compared = [
        name
        for name in entries[0].references
        if not any(entry.references[name].too_long.any() for entry in entries)
    ]
    if any(entry.prediction.too_long.any() for entry in entries):
        metrics, compared = [metric for metric in metrics if metric.kind == "too_long"], []
    seeds = [dict(measure_all(metrics, _input(entry, compared))) for entry in entries]
    found = {}
    for name in seeds[0]:
        samples, inputs = [], set[str]()
        for entry, seed in zip(entries, seeds, strict=True):
            counted = np.flatnonzero(~np.isnan(seed[name]))
            samples.append(seed[name][counted])
            inputs |= {entry.case.episode.queries[index].input for index in counted}
        if sum(map(len, samples)) > 1:
            found[name] = clustered(samples, len(inputs), floor=name not in TALLIES)
    return found


def _input(entry: Answered, compared: Sequence[str]) -> MetricInput:
    """No metric of text puts prompts of its own to a predictor, so it is handed none."""
    case: Any = entry.case
    unasked: Any = None
    truth = np.array([query.output for query in case.episode.queries])
    references = {name: Reference(entry.references[name], unasked) for name in compared}
    return MetricInput(case, 0, entry.prediction, truth, references, unasked, case.episode.seed)


def clustered(seeds: Sequence[Floats], distinct: int, floor: bool = True) -> Estimate:
    """The mean of samples that share their demonstrations within a seed.

    Its variance is that of drawing `distinct` queries, plus whatever the seeds differ by beyond
    that. With `floor`, a share of 0 or 1 keeps an error bar, by Agresti and Coull's rule.
    """
    seeds = [seed for seed in seeds if len(seed)]
    values = np.concatenate(seeds)
    n, mean, variance = len(values), float(values.mean()), float(values.var(ddof=1))
    between = sum(float((seed - mean).sum()) ** 2 for seed in seeds) / n**2
    between *= len(seeds) / max(len(seeds) - 1, 1)
    spread = variance
    if floor and np.isin(values, (0, 1)).all():
        share = (values.sum() + 2) / (n + 4)
        spread = max(variance, share * (1 - share))
    error = math.sqrt(spread / distinct + max(between - spread / n, 0))
    return Estimate(mean, error, n, math.sqrt(variance))
