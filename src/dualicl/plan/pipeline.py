"""A whole study as jobs, with the names under which their files are published."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dualicl.core.errors import StudyError
from dualicl.core.spec import plain
from dualicl.plan.experiment import Experiment
from dualicl.plan.job import KEY_LENGTH, Job, with_inputs
from dualicl.plan.jobs import claims_job, figure_jobs, report_job, table_job
from dualicl.plan.outline import outline
from dualicl.plan.study import Settings, Study
from dualicl.store.fingerprint import digest

MAX_JOBS = 5000


@dataclass(frozen=True)
class Section:
    """An experiment's last jobs."""

    table: Job
    figures: dict[str, Job]
    claims: Job | None
    report: Job
    experiment: Experiment
    settings: Settings

    def targets(self) -> list[Job]:
        return [self.table, *self.figures.values(), self.report]

    def jobs(self) -> dict[str, Job]:
        return with_inputs(self.targets())

    @cached_property
    def copies(self) -> list[dict[str, Any]]:
        """What each of the `targets` gives to ``results/``. The key tells if that is current."""
        run = {"scale": self.settings.scale, "seed": self.settings.seed}
        details: list[dict[str, Any]] = [{}, *({"stem": stem} for stem in self.figures)]
        details.append({"outline": outline(self.experiment) | run})
        copies = [
            {"from": job.folder.as_posix(), "to": self.experiment.name, **detail}
            for job, detail in zip(self.targets(), details, strict=True)
        ]
        return [copy | {"key": digest(copy)[:KEY_LENGTH]} for copy in copies]

    def labels(self) -> dict[str, str]:
        """Folder -> label, for each of its jobs."""
        labels = {job.folder.as_posix(): job.label for job in self.jobs().values()}
        for job in self.figures.values():
            # Figures that differ only in their captions are one job.
            stems = [stem for stem, same in self.figures.items() if same.key == job.key]
            labels[job.folder.as_posix()] = f"{self.experiment.name}: {', '.join(stems)}"
        return labels


@dataclass(frozen=True)
class Pipeline:
    study: Study
    sections: dict[str, Section]
    #: What is missing, and what goes without it.
    notices: list[str]

    @cached_property
    def targets(self) -> list[Job]:
        """The jobs whose files are published; the rest run only if these need them."""
        return [job for section in self.sections.values() for job in section.targets()]

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """Key -> job, inputs before the jobs that read them."""
        return with_inputs(self.targets)

    @cached_property
    def page(self) -> dict[str, Any]:
        """What the report says of the study as a whole."""
        study = self.study
        topics = [
            topic | {"experiments": [name for name in topic["experiments"] if name in study.names]}
            for topic in study.written.topics()
        ]
        return {
            "title": study.title,
            "description": study.description,
            "scale": study.settings.scale,
            "seed": study.settings.seed,
            "options": plain(study.report),
            "topics": topics,
            "notices": self.notices,
            "failures": {},
            "running": [],
        }


def plan(study: Study) -> Pipeline:
    sections, keys = {}, set[str]()
    for name, experiment in study.experiments.items():
        sections[name] = _section(experiment, study.settings)
        keys.update(sections[name].jobs())
        if (count := len(keys)) > MAX_JOBS + len(sections) - 1:  # the reports count as one
            raise StudyError(
                f"the study's {count:,} or more jobs are past the limit of {MAX_JOBS:,}"
            )
    return Pipeline(study, sections, study.notices())


def _section(experiment: Experiment, top: Settings) -> Section:
    table = table_job(experiment, top)
    claims = claims_job(experiment, top, table)
    report = report_job(experiment, table, claims)
    return Section(table, figure_jobs(experiment, table), claims, report, experiment, top)
