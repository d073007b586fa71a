"""A whole study as jobs, with the names under which their files are published."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from dualicl.core.errors import StudyError
from dualicl.plan.experiment import Experiment
from dualicl.plan.job import Job, with_inputs
from dualicl.plan.jobs import figure_jobs, table_job
from dualicl.plan.study import Settings, Study
from dualicl.plan.summary import settings
from dualicl.results.report import TEMPLATE

MAX_JOBS = 5000


class Section(NamedTuple):
    """An experiment's last jobs, and what the report says about it."""

    table: Job
    figures: dict[str, Job]
    claims: Job | None
    about: dict[str, Any]
    experiment: Experiment

    def jobs(self) -> dict[str, Job]:
        return with_inputs([self.table, *self.figures.values(), *filter(None, [self.claims])])


@dataclass(frozen=True)
class Pipeline:
    title: str
    settings: Settings
    sections: dict[str, Section]
    #: What is missing, and what goes without it.
    notices: list[str]
    #: Experiment -> why it is left out or incomplete.
    failures: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def report(self) -> Job:
        inputs, sections = dict[str, Job](), {}
        for name, (table, figures, claims, about, _) in self.sections.items():
            inputs |= {f"{name} table": table} | ({f"{name} claims": claims} if claims else {})
            drawn = {stem: job.params["figure"] for stem, job in figures.items()}
            captions = {s: {"caption": f.caption, "source": f.source} for s, f in drawn.items()}
            sections[name] = about | {"figures": captions}
        params = {
            "title": self.title,
            "scale": self.settings.scale,
            "seed": self.settings.seed,
            "sections": sections,
            "notices": self.notices,
            "failures": self.failures,
            "template": TEMPLATE.read_text(encoding="utf-8"),
        }
        return Job("report", self.title, params, inputs)

    @cached_property
    def targets(self) -> list[Job]:
        """The jobs whose files are published; the rest run only if these need them."""
        shown = [job for s in self.sections.values() for job in (s.table, *s.figures.values())]
        return [*shown, self.report]

    @cached_property
    def jobs(self) -> dict[str, Job]:
        """Key -> job, inputs before the jobs that read them."""
        return with_inputs(self.targets)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """What `dualicl.pipeline.publish` needs."""
        copies, provenance = [], {}
        for name, (table, figures, *_) in self.sections.items():
            copies.append({"from": table.folder.as_posix(), "to": name})
            copies += [
                {"from": job.folder.as_posix(), "to": name, "stem": stem}
                for stem, job in figures.items()
            ]
            needed = with_inputs([table, *figures.values()]).values()
            provenance[name] = {job.folder.as_posix(): job.label for job in needed}
        copies.append({"from": self.report.folder.as_posix(), "to": ""})
        return {"format": "plan/1", "copies": copies, "provenance": provenance}

    def without(self, unfinished: Set[str], failures: Mapping[str, Sequence[str]]) -> "Pipeline":
        """What can be published although the jobs with the keys `unfinished` are missing."""
        sections = {
            name: section._replace(
                figures={s: job for s, job in section.figures.items() if job.key not in unfinished},
                claims=None
                if section.claims and section.claims.key in unfinished
                else section.claims,
            )
            for name, section in self.sections.items()
            if section.table.key not in unfinished
        }
        return replace(self, sections=sections, failures=failures)


def plan(study: Study) -> Pipeline:
    sections, keys = {}, set[str]()
    for name, experiment in study.experiments.items():
        sections[name] = _section(experiment, study.settings)
        keys.update(sections[name].jobs())
        if (count := len(keys) + 1) > MAX_JOBS:  # with the report
            raise StudyError(
                f"the study's {count:,} or more jobs are past the limit of {MAX_JOBS:,}"
            )
    return Pipeline(study.title, study.settings, sections, study.notices())


def _section(experiment: Experiment, top: Settings) -> Section:
    table, claims = table_job(experiment, top), None
    if experiment.claims:
        # Another seed is no fresh evidence on prompts from a file.
        is_drawn = all(point.prompts.kind != "file" for point in experiment.points)
        params = {"claims": experiment.claims, "seed": top.seed if is_drawn else None}
        claims = Job("claims", experiment.name, params, {"table": table})
    # A list, since the order of its lines matters and a key ignores that of a mapping.
    about = {"description": experiment.description, "settings": list(settings(experiment).items())}
    return Section(table, figure_jobs(experiment, table), claims, about, experiment)
