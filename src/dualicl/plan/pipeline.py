"""A whole study as jobs, with the names under which their files are published."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from dualicl.core.errors import StudyError
from dualicl.core.spec import plain
from dualicl.plan.experiment import Experiment
from dualicl.plan.job import Job, with_inputs
from dualicl.plan.jobs import claims_job, figure_jobs, report_job, table_job
from dualicl.plan.outline import outline
from dualicl.plan.study import Settings, Study

MAX_JOBS = 5000


class Section(NamedTuple):
    """An experiment's last jobs."""

    table: Job
    figures: dict[str, Job]
    claims: Job | None
    #: Absent only from a pipeline `without` it.
    report: Job | None
    experiment: Experiment

    def targets(self) -> list[Job]:
        return [self.table, *self.figures.values(), *filter(None, [self.report])]

    def jobs(self) -> dict[str, Job]:
        return with_inputs(self.targets())


@dataclass(frozen=True)
class Pipeline:
    study: Study
    sections: dict[str, Section]
    #: What is missing, and what goes without it.
    notices: list[str]
    #: Experiment -> why it is incomplete.
    failures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: The experiments that are still being computed.
    running: Sequence[str] = ()

    @cached_property
    def targets(self) -> list[Job]:
        """The jobs whose files are published; the rest run only if these need them."""
        return [job for section in self.sections.values() for job in section.targets()]

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """Key -> job, inputs before the jobs that read them."""
        return with_inputs(self.targets)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """What `dualicl.pipeline.publish` needs."""
        study, copies, provenance = self.study, list[dict[str, Any]](), {}
        run = {"scale": study.settings.scale, "seed": study.settings.seed}
        for name, section in self.sections.items():
            copies.append({"from": section.table.folder.as_posix(), "to": name})
            labels = {job.folder.as_posix(): job.label for job in section.jobs().values()}
            for stem, job in section.figures.items():
                copies.append({"from": job.folder.as_posix(), "to": name, "stem": stem})
                # Figures that differ only in their captions are one job.
                stems = [other for other, same in section.figures.items() if same.key == job.key]
                labels[job.folder.as_posix()] = f"{name}: {', '.join(stems)}"
            if section.report:
                about = outline(section.experiment) | run
                copies.append(
                    {"from": section.report.folder.as_posix(), "to": name, "outline": about}
                )
            provenance[name] = labels
        topics = [
            topic | {"experiments": [name for name in topic["experiments"] if name in study.names]}
            for topic in study.written.topics()
        ]
        page: dict[str, Any] = {"title": study.title, "description": study.description, **run}
        page |= {"options": plain(study.report), "topics": topics}
        page |= {"notices": self.notices, "failures": self.failures, "running": self.running}
        found = {"copies": copies, "provenance": provenance, "only": study.settings.only}
        return {"format": "plan/2", **found, "page": page}

    def without(self, unfinished: Set[str], **changes: Any) -> "Pipeline":
        """What can be published although the jobs with the keys `unfinished` are missing."""
        sections = {
            name: section._replace(
                figures={s: job for s, job in section.figures.items() if job.key not in unfinished},
                report=None
                if section.report and section.report.key in unfinished
                else section.report,
            )
            for name, section in self.sections.items()
            if section.table.key not in unfinished
        }
        return replace(self, sections=sections, **changes)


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
    return Section(table, figure_jobs(experiment, table), claims, report, experiment)
