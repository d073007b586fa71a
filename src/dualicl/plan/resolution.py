"""Before a run: about how small a difference each claim can decide (docs/claims.md)."""

import math
from collections.abc import Iterator, Mapping
from statistics import harmonic_mean

from dualicl.claims.base import Claim
from dualicl.claims.shared.logic import tail_for
from dualicl.claims.shared.sample_size import MISS
from dualicl.core.noise import BATCHES, quantile
from dualicl.core.records import Row
from dualicl.plan.catalogue import catalogue_of
from dualicl.plan.experiment import Experiment
from dualicl.plan.point import Point
from dualicl.prompts.base import PromptSource
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.results.selection import Results, select

#: For scores between 0 and 1, the standard deviations that are assumed of a paired difference:
#: across queries, and across sets of demonstrations. Other scores are in units of their own.
SPREADS = {
    **dict.fromkeys(("accuracy", "error_rate", "macro_f1", "rec2ftp"), (0.5, 0.05)),
    "probability_gain": (0.1, 0.02),
    "probability": (0.2, 0.04),
}
OWN_UNITS = (1.0, 0.1)
#: Of each series, at one point of a sweep.
Metrics = Mapping[str, frozenset[str]]


def resolutions(experiment: Experiment) -> Iterator[tuple[str, str]]:
    """Each claim's name, and the rest of a sentence."""
    measured = [catalogue_of([point]).series for point in experiment.points]
    for name, claim in experiment.claims.items():
        found = [
            each for part in claim.parts() if (each := _resolution(part, experiment, measured))
        ]
        yield name, max(found)[1] if found else "has no error that is known before the run"


def _resolution(
    claim: Claim, experiment: Experiment, measured: list[Metrics]
) -> tuple[float, str] | None:
    named = {q.of for q in claim.quantities().values() if q.of}
    points = zip(experiment.points, measured, strict=True)
    rows = [row for point, own in points for row in _blank_rows(point, own, named)]
    tables = Results(lambda name: rows if name == "curves" else [], experiment.swept)
    found = claim.look_up(tables)
    own = [
        row
        for q in claim.quantities().values()
        for row in select(rows, {"of": [q.of], **claim.where, **q.where})
    ]
    if not own or not (comparisons := claim.comparisons(found)):
        return None
    prompts = min(row["prompts"] for row in own)
    seeds = min({row["seeds"] for row in own} - {1}, default=1)  # Bayes has no seeds to count
    seeds = 1 if claim.each_seed and not any(row["shares_examples"] for row in own) else seeds
    metrics = {row["metric"] for row in own}
    spreads = [next((s for key, s in SPREADS.items() if key in m), OWN_UNITS) for m in metrics]
    by_prompt, by_seed = max(spreads)

    def reach(tail: float) -> float:
        of_prompts = quantile(tail, min(prompts, BATCHES) - 1) * by_prompt / math.sqrt(prompts)
        of_seeds = quantile(tail, seeds - 1) * by_seed / math.sqrt(seeds) if seeds > 1 else 0.0
        return math.hypot(of_prompts, of_seeds)

    least = reach(tail_for(comparisons)) + reach(MISS)
    unit = " standard deviations of one prompt's score" if OWN_UNITS in spreads else ""
    sizes = f"{prompts:,} prompts" + (f", {seeds} seeds" if seeds > 1 else "")
    sizes += f", {comparisons:,} comparisons" if comparisons > 1 else ""
    return least, f"can decide a difference of about {least:.2g}{unit} ({sizes})"


def _sample_size(prompts: PromptSource) -> tuple[int, int]:
    """How many prompts a mean is over, and how many sets of examples if they share those."""
    if not isinstance(prompts, Demonstrations):
        return prompts.count, 1
    world, asked = prompts.task, prompts.seeds * prompts.count
    queries = [min(asked, world.distinct_queries(task)) for task in world.tasks]
    # Each task counts the same, so the one with the fewest queries sets most of the error.
    return round(len(queries) * harmonic_mean(queries)), len(queries) * prompts.seeds


def _blank_rows(point: Point, measured: Metrics, named: set[str]) -> Iterator[Row]:
    """Those that the curves will have for the predictors' means, without their values."""
    for of in named:
        series, _, metric = of.rpartition(".")
        is_mean = series in point.predictors and not metric.startswith("prior_")
        if is_mean and metric in measured[series] and metric not in point.facts_of(series):
            prompts, seeds = _sample_size(point.prompts)
            shared, seeds = seeds > 1, max(seeds, len(point.predictors[series].trainings()))
            row = {"of": of, "series": series, "metric": metric, "value": 1.0, "stderr": 0.0}
            row |= {"prompts": prompts, "seeds": seeds, "shares_examples": shared, **point.labels}
            yield from (row | {"k": k} for k in point.prompts.k)
