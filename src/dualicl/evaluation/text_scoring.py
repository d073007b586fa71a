"""Scores answers in text: means over queries, seeds and tasks, with their standard errors."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dualicl.core.episodes import Answer, Episode
from dualicl.core.estimate import Estimate, mean_over_tasks
from dualicl.core.records import Floats
from dualicl.metrics.shared.of_answers import TALLIES, measure


class Answered(NamedTuple):
    episode: Episode
    k: int
    answers: Sequence[Answer]


def on_task(metric: str, task: str) -> str:
    return f"{metric}_on_{task}"


def score_answers(answered: Iterable[Answered]) -> dict[tuple[str, int], Estimate]:
    """(metric, k) -> estimate: the mean over tasks and, if there are several, each one's own."""
    cells = defaultdict(list)
    for entry in answered:
        cells[entry.k, entry.episode.task].append(entry)
    tasks = {task for _, task in cells}
    by_task: dict[tuple[str, int], dict[str, Estimate]] = defaultdict(dict)
    for (k, task), entries in cells.items():
        for metric, estimate in _score_cell(entries).items():
            by_task[metric, k][task] = estimate
    estimates = {}
    for (metric, k), found in by_task.items():
        if len(found) == len(tasks):
            estimates[metric, k] = mean_over_tasks(list(found.values()))
        if len(tasks) > 1:
            estimates |= {(on_task(metric, task), k): value for task, value in found.items()}
    return dict(sorted(estimates.items()))


def _score_cell(entries: Sequence[Answered]) -> dict[str, Estimate]:
    seeds = [measure(entry.episode.queries, entry.answers) for entry in entries]
    metrics = {metric for seed in seeds for metric in seed}
    if any(seed["too_long"].any() for seed in seeds):
        metrics = {"too_long"}  # a mean over the prompts that fit would favour short ones
    found = {}
    for metric in metrics:
        samples, inputs = [], set[str]()
        for entry, seed in zip(entries, seeds, strict=True):
            counted = np.flatnonzero(~np.isnan(seed[metric]))
            samples.append(seed[metric][counted])
            inputs |= {entry.episode.queries[index].input for index in counted}
        if sum(map(len, samples)) > 1:
            found[metric] = clustered(samples, len(inputs), floor=metric not in TALLIES)
    return found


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
