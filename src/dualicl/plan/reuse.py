"""Stored trainings that other code of ours made: ``reuse: parameters``, and what a run says."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dualicl import store
from dualicl.plan.costs import estimate
from dualicl.plan.job import Job
from dualicl.stages.train import TrainJob
from dualicl.store.contents import is_intact
from dualicl.training.stored import StoredTrainings


def served(job: Job, stored: StoredTrainings) -> Job:
    """The training `job` under a stored one's key, if it has no finished folder of its own."""
    other = _stand_in(job, stored)
    return replace(job, served_by=other.name) if other else job


def _stand_in(job: Job, stored: StoredTrainings) -> Path | None:
    other = stored.of_other_code(job.params, job.code) if isinstance(job.params, TrainJob) else None
    return other if other and other != job.folder and not is_intact(job.folder) else None


def made_by_other_code(jobs: Iterable[Job]) -> dict[Job, Path]:
    """For the trainings among `jobs`, the stored ones that ``reuse: parameters`` would serve."""
    stored = StoredTrainings()
    return {job: other for job in jobs if (other := _stand_in(job, stored))}


def continuable(jobs: Iterable[Job]) -> dict[Job, dict[Path, int]]:
    """For each unfinished training among `jobs`, the stored runs that share steps with it."""
    stored = StoredTrainings()
    found = {
        job: stored.relatives(job.params, job.code)
        for job in jobs
        if isinstance(job.params, TrainJob) and not (job.folder / store.RECORD).exists()
    }
    return {job: relatives for job, relatives in found.items() if relatives}


def notices(pending: Iterable[Job], all_jobs: Iterable[Job]) -> list[str]:
    """What to say before the `pending` jobs run."""
    lines = []
    if again := list(made_by_other_code(pending)):
        lines.append(
            f"{_counted(len(again))} made by other code of dualicl. Training again will cost "
            f"{estimate(again)}. With `reuse: parameters` in the study, what is stored is kept in "
            "use instead."
        )
    if count := sum(job.reused for job in all_jobs):
        lines.append(
            f"{_counted(count)} made by other code of dualicl, and reused under "
            "`reuse: parameters`. The results say so."
        )
    return lines


def _counted(count: int) -> str:
    return "1 stored training was" if count == 1 else f"{count:,} stored trainings were"
