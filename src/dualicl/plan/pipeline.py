"""A whole study as jobs, with the names under which their files are published."""

from dataclasses import dataclass
from typing import Any

from dualicl.core.errors import StudyError
from dualicl.plan.job import Job, with_inputs
from dualicl.plan.jobs import figure_jobs, table_job
from dualicl.plan.study import Study
from dualicl.plan.summary import settings
from dualicl.results.report import TEMPLATE
from dualicl.store.fingerprint import digest

MAX_JOBS = 5000


@dataclass(frozen=True)
class Pipeline:
    #: Key -> job, inputs before the jobs that read them.
    jobs: dict[str, Job]
    #: The jobs whose files are published; the rest run only if these need them.
    targets: list[Job]
    #: What `dualicl.pipeline.publish` needs.
    manifest: dict[str, Any]
    #: What is missing, and what goes without it.
    notices: list[str]


def plan(study: Study) -> Pipeline:
    targets, copies, provenance, sections, report_inputs = [], [], {}, {}, {}
    for name, experiment in study.experiments.items():
        table = table_job(experiment, study.settings)
        figures = figure_jobs(experiment, table)
        targets += [table, *figures.values()]
        copies.append({"from": table.folder.as_posix(), "to": name})
        copies += [
            {"from": job.folder.as_posix(), "to": name, "stem": stem}
            for stem, job in figures.items()
        ]
        needed = with_inputs([table, *figures.values()]).values()
        provenance[name] = {job.folder.as_posix(): job.label for job in needed}

        report_inputs[f"{name} table"] = table
        if experiment.claims:
            claims = Job("claims", name, {"claims": experiment.claims}, {"table": table})
            report_inputs[f"{name} claims"] = claims
        sections[name] = {
            "description": experiment.description,
            # A list, since the order of its lines matters and a key ignores that of a mapping.
            "settings": list(settings(experiment).items()),
            "figures": {
                stem: {"caption": figure.caption, "source": figure.source}
                for stem, figure in experiment.figures.items()
            },
        }

    params = {
        "title": study.title,
        "scale": study.settings.scale,
        "seed": study.settings.seed,
        "sections": sections,
        "notices": study.notices(),
        "template": digest(TEMPLATE.read_text(encoding="utf-8")),
    }
    report = Job("report", study.title, params, report_inputs)
    targets.append(report)
    copies.append({"from": report.folder.as_posix(), "to": ""})
    jobs = with_inputs(targets)
    if len(jobs) > MAX_JOBS:
        raise StudyError(f"the study's {len(jobs):,} jobs are past the limit of {MAX_JOBS:,}")
    manifest = {"format": "plan/1", "copies": copies, "provenance": provenance}
    return Pipeline(jobs, targets, manifest, study.notices())
