"""Turns one experiment into jobs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dualicl.core.context import for_scale
from dualicl.plan.experiment import Experiment
from dualicl.plan.job import Job
from dualicl.plan.modalities.base import DIAGNOSIS, language_models
from dualicl.plan.placement import placed
from dualicl.plan.point import Point
from dualicl.plan.reuse import served
from dualicl.plan.study import Settings
from dualicl.predictors.base import Predictor
from dualicl.predictors.bayes import Bayes
from dualicl.results.selection import MODEL_KEYS, describe
from dualicl.training.stored import StoredTrainings

DIAGNOSIS_PROMPTS = {"smoke": 500, "laptop": 40_000}


class Part(NamedTuple):
    """A job whose rows go into the experiment's tables, and how they are labelled there."""

    job: Job
    series: str
    seed: int | None = None
    steps: int | None = None


def table_job(experiment: Experiment, settings: Settings) -> Job:
    parts, inputs, geometry, models = [], {}, [], list[dict[str, Any]]()
    stored = StoredTrainings()
    for point in experiment.points:
        jobs = _PointJobs(experiment.name, point, settings, stored)
        models += jobs.models()
        for part in jobs.parts():
            inputs[part.job.key] = part.job
            labels = {"series": part.series, "seed": part.seed, "steps": part.steps}
            labels |= {"reused": True} if part.job.reused else {}
            parts.append({"input": part.job.key, "point": point.labels, **labels})
        if point.has_centres:
            geometry.append({"point": point.labels, "world": point.world, "task": _task(point)})
    params: dict[str, Any] = {
        "swept": experiment.swept,
        "series": _series(experiment),
        "parts": parts,
        "geometry": geometry,
        "models": models,
    }
    if experiment.published:
        params["published"] = [
            row | point.labels | {"series": name}
            for point in experiment.points
            for name, curve in sorted(experiment.published.items())
            for row in curve.rows()
        ]
    if any(figure.averages_over_k for figure in experiment.figures.values()):
        params["averages"] = True
    return Job("table", experiment.name, params, inputs)


def figure_jobs(experiment: Experiment, table: Job) -> dict[str, Job]:
    return {
        name: Job("figure", f"{experiment.name}: {name}", {"figure": figure}, {"table": table})
        for name, figure in experiment.figures.items()
    }


class _PointJobs:
    def __init__(
        self, experiment: str, point: Point, settings: Settings, stored: StoredTrainings
    ) -> None:
        self.point, self.settings, self.stored = point, settings, stored
        self._trainings: dict[str, dict[int, Job]] = {}
        self.place = f"{experiment} ({describe(point.labels)})" if point.labels else experiment
        params: dict[str, Any] = {"prompts": point.prompts, "form": point.form}
        if point.rare_for:
            params |= {"world": point.rare_for, "target_group": point.prompts.target_group}
        self.data = Job(
            "data", self.place, params | {"seed": settings.seed, "modality": point.modality.name}
        )

    def parts(self) -> Iterator[Part]:
        for name, predictor in self.point.predictors.items():
            trainings = self.trainings(name, predictor)
            if not trainings:
                yield from (Part(job, name) for job in self.readings(name))
            if self.point.modality.keeps_answers and self.point.references[name]:
                yield Part(self.compare(name), name)
            for seed, model in trainings.items():
                steps = model.params["recipe"].steps
                yield Part(model, name, seed, steps)
                for at in dict.fromkeys([predictor.snapshot_steps(), ()]):
                    yield from (Part(j, name, seed, steps) for j in self.readings(name, model, at))
        for name, bound in self.point.bounds.items():
            params = {
                "bound": bound,
                "world": self.point.world,
                "prompts": self.point.prompts,
                "target_group": self.point.prompts.target_group if bound.metric != "risk" else None,
            }
            inputs = {"data": self.data} if bound.sampled else {}
            yield Part(Job("bounds", f"{self.place}: {name}", params, inputs), name)
        if self.point.diagnosed:
            yield Part(self.diagnose(), DIAGNOSIS)

    def models(self) -> Iterator[dict[str, Any]]:
        """The series that have weights. Those that were not trained here have 0 seeds."""
        for series, predictor in self.point.predictors.items():
            keys = [job.key for job in self.trainings(series, predictor).values()]
            if keys or predictor.kind == "checkpoint" or language_models({series: predictor}):
                name = keys[0] if keys else series
                yield {
                    "series": series,
                    "point": self.point.labels,
                    "name": name,
                    "seeds": len(keys),
                }

    def compare(self, name: str) -> Job:
        others = sorted(self.point.references[name])
        inputs = {"data": self.data, "answers": self.evaluate(name)}
        inputs |= {f"answers of {other}": self.evaluate(other) for other in others}
        return Job("compare", f"{self.place}: {name}", {"references": others}, inputs)

    def diagnose(self) -> Job:
        # It has its own k and count, so experiments that differ only in those share it.
        own = {"k": (0,), "count": for_scale(DIAGNOSIS_PROMPTS, self.settings.scale)}
        params = {
            "bayes": Bayes(world=self.point.world),
            "prompts": self.point.prompts.model_copy(update=own),
            "target_group": self.point.prompts.target_group,
            "seed": self.settings.seed,
        }
        return Job("diagnose", self.place, params)

    def trainings(self, name: str, predictor: Predictor) -> dict[int, Job]:
        if name in self._trainings:
            return self._trainings[name]
        jobs = self._trainings[name] = {}
        shared = {"world": self.point.world, "seed": self.settings.seed}
        for seed, recipe in predictor.trainings().items():
            label, params = (
                f"{self.place}: {name}, seed {seed}",
                {"recipe": recipe, "model_seed": seed},
            )
            job = placed(
                Job("train", label, shared | params, options={"device": self.settings.device})
            )
            jobs[seed] = served(job, self.stored) if self.settings.reuse == "parameters" else job
        return jobs

    def readings(
        self, name: str, model: Job | None = None, steps: tuple[int, ...] = ()
    ) -> list[Job]:
        """The jobs that run a predictor, or one of its models at these steps or at its last."""
        further = [self.implied] * self.point.fits_prior_of(name)
        return [make(name, model, steps) for make in (self.evaluate, *further)]

    def evaluate(self, name: str, model: Job | None = None, steps: tuple[int, ...] = ()) -> Job:
        references = {} if self.point.modality.keeps_answers else self.point.references[name]
        inputs = {}
        for other, reference in references.items():
            # A trained reference stands in with its first seed.
            for first in list(self.trainings(other, reference).values())[:1]:
                inputs[f"model of {other}"] = first
            if reference.reads_text and not self._is_asked_first(name, other):
                inputs[f"replies of {other}"] = self.evaluate(other)
        params: dict[str, Any] = {
            "modality": self.point.modality.name,
            "references": references,
            "metrics": self.point.metrics[name],
        }
        if self.point.keep and not steps:
            params["keep"] = self.point.keep
        if self.point.modality.has_arrays:
            params["checks"] = self.point.checks(name)
        if self.point.form == "statistics" or self.point.rare_for:
            params["prompts"] = self.point.prompts  # the job draws them, so their code is its own
        return self._running("evaluate", name, model, steps, params, inputs)

    def _is_asked_first(self, name: str, other: str) -> bool:
        """A job waits for a language model's own, and finds its replies. Two cannot both wait."""
        is_mutual = self.point.predictors[name].reads_text and name in self.point.references[other]
        return is_mutual and name < other

    def implied(self, name: str, model: Job | None, steps: tuple[int, ...]) -> Job:
        params: dict[str, Any] = {
            "request": self.point.implied_prior,
            "truth": self.point.true_prior,
        }
        params |= {"signature": self.point.world.signature, "memory": self.point.world.memory}
        # After the evaluation, so that the two do not ask a language model the same things.
        inputs = {"replies": self.evaluate(name)} if self.point.predictors[name].reads_text else {}
        return self._running("implied", name, model, steps, params, inputs)

    def _running(
        self,
        stage: str,
        name: str,
        model: Job | None,
        steps: tuple[int, ...],
        params: dict[str, Any],
        inputs: dict[str, Job],
    ) -> Job:
        predictor = self.point.predictors[name]
        params = {"predictor": predictor, "steps": steps, "seed": self.settings.seed, **params}
        if any(p.runs_users_code for p in (predictor, *params.get("references", {}).values())):
            # A user's function may sample, and then its answers depend on how it is batched.
            params["batch_size"] = self.settings.evaluation_batch
        inputs = {"data": self.data, **({"model": model} if model else {}), **inputs}
        options = {"device": self.settings.device, "batch_size": self.settings.evaluation_batch}
        label = (model.label if model else f"{self.place}: {name}") + (", snapshots" * bool(steps))
        return placed(Job(stage, label, params, inputs, options))


def _series(experiment: Experiment) -> dict[str, dict[str, str]]:
    """Each series' role, and the name that a legend gives it."""
    series = {}
    for name in {name for point in experiment.points for name in point.predictors}:
        found = [point.predictors[name] for point in experiment.points if name in point.predictors]
        # Where a sweep varies the kind, a note must not seem to cover the other kinds.
        mixed = len({predictor.kind for predictor in found}) > 1
        notes = "; ".join(sorted({p.note or p.kind * mixed for p in found} - {""}))
        if any(f"predictors.{name}{ending}" in experiment.swept for ending in MODEL_KEYS):
            notes = ""  # the sweep's own labels name the models
        title = name.replace("_", " ")
        first, _, others = notes.partition(", ")
        if first.lower() == title.lower() and ";" not in notes:  # as for `lstm`, which is an LSTM
            title, notes = first, others
        title = title[:1].upper() + title[1:] if title[:1].isascii() else title
        series[name] = {"role": found[0].kind, "title": f"{title} ({notes})" if notes else title}
    for name, bound in experiment.points[0].bounds.items():
        series[name] = {"role": "bound", "title": bound.title}
    for name, curve in experiment.published.items():
        title = f"{curve.title} (published)"
        series[name] = {"role": "published", "title": title, "source": curve.source}
    return series


def _task(point: Point) -> dict[str, Any]:
    """The parts of the one task that all prompts have, if they do."""
    parts = ("mu", "w") if point.prompts.kind == "fixed_task" else ()
    return {part: getattr(point.prompts, part) for part in parts}
