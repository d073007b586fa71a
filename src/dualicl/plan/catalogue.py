"""Works out what an experiment's tables will hold, for checking its figures and claims."""

from typing import Any

from dualicl.evaluation.text_scoring import on_task
from dualicl.implied.families import family_for
from dualicl.plan.point import DIAGNOSIS, Point, language_models
from dualicl.prompts.demonstrations import Demonstrations
from dualicl.results.selection import Catalogue, distinct


def catalogue_of(points: list[Point]) -> Catalogue:
    series: dict[str, frozenset[str]] = {}
    with_facts: set[str] = set()
    for point in points:
        found = {name: {bound.metric or ""} - {""} for name, bound in point.bounds.items()}
        found |= {DIAGNOSIS: set()} if point.diagnosed else {}
        with_facts |= found.keys()
        for name, metrics in point.metrics.items():
            found[name] = {column for metric in metrics for column in metric.names(point.world)}
            found[name] |= {f"gap_to_{other}" for other in point.references[name]}
            found[name] |= {n for m in metrics for n in m.paired_names(point.references[name])}
            if point.implied_prior and point.fits_prior_of(name):
                family = family_for(point.implied_prior, point.world.signature, point.world.memory)
                found[name] |= family.names(has_truth=point.true_prior_of(name) is not None)
            tasks = point.prompts.task.tasks if isinstance(point.prompts, Demonstrations) else ()
            if len(tasks) > 1:
                found[name] |= {on_task(m, task) for m in found[name] for task in tasks}
            found[name].update(point.facts_of(name))
        series |= {name: series.get(name, frozenset()) | names for name, names in found.items()}
    labels = [point.labels for point in points]
    dimensions = {p.world.signature.d for p in points if p.has_centres}
    progress = [
        (name, [step / recipe.steps for step in (*predictor.snapshot_steps(), recipe.steps)])
        for point in points
        for name, predictor in point.predictors.items()
        for recipe in list[Any](predictor.trainings().values())[:1]
    ]
    swept = {key: distinct(labels, key) for key in labels[0]}
    ks = frozenset(k for point in points for k in point.prompts.k)
    models = {
        model.name: model for p in points for model in language_models(*p.predictors.values())
    }
    sizes = {name: model.known_parameters for name, model in models.items()}
    return Catalogue(
        swept, series, frozenset(dimensions), frozenset(with_facts), progress, ks, sizes
    )
