"""How far a run has come. It is read from the store, and so also holds for jobs on a cluster."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dualicl import store
from dualicl.pipeline import failures
from dualicl.pipeline.execution import HOLDER
from dualicl.plan.costs import cost, duration
from dualicl.plan.job import Job
from dualicl.store import contents, tables

BAR_WIDTH = 20
MAX_SHOWN_JOBS = 4
#: The estimates count for this many seconds of measured pace, which steadies the start.
TRUST_SECONDS = 60


class Running(NamedTuple):
    job: Job
    #: The share that is done, and a training's step and loss.
    share: float = 0.0
    note: str = ""

    def __str__(self) -> str:
        return f"{self.job.stage} {self.note}{self.job.label}"


class Progress:
    def __init__(self, jobs: Sequence[Job], cores: int) -> None:
        self.cores, self.count = cores, len(jobs)
        self.unfinished = {job.key: job for job in jobs}
        self.running: list[Running] = []
        self.failed = 0
        self._seconds = {job.key: cost(job).core_seconds for job in jobs}
        #: A job whose files were damaged has an old record until it runs.
        self._old_records = {job.key: _stamp(job.folder) for job in jobs}
        self._head_start: dict[str, float] = {}

    def update(self) -> None:
        self.running, self.failed = [], 0
        for key, job in list(self.unfinished.items()):
            if _stamp(job.folder) != self._old_records[key] and contents.is_complete(job.folder):
                del self.unfinished[key]
            elif (job.folder / HOLDER).exists():
                self.running.append(_running(job))
                self._head_start.setdefault(key, self.running[-1].share)
            else:
                self.failed += (job.folder / failures.FILE).exists()
        self.running.sort(key=lambda each: each.job.stage != "train")

    def _work(self) -> tuple[float, float]:
        """In estimated seconds: what this run has done, and what is left."""
        left = sum(self._seconds[key] for key in self.unfinished)
        left -= sum(each.share * self._seconds[each.job.key] for each in self.running)
        resumed = sum(share * self._seconds[key] for key, share in self._head_start.items())
        return max(sum(self._seconds.values()) - resumed - left, 0), left

    def summary(self, elapsed: float) -> str:
        done, left = self._work()
        pace = (elapsed + TRUST_SECONDS) / (done + TRUST_SECONDS * self.cores)
        jobs = f"{self.count - len(self.unfinished)} of {self.count} jobs"
        failed = f", {self.failed} failed" * bool(self.failed)
        return f"{jobs} in {duration(elapsed)}{failed}, about {duration(max(left * pace, 1))} left"

    def display(self, elapsed: float) -> list[str]:
        done, left = self._work()
        filled = round(BAR_WIDTH * done / (done + left or 1))
        bar = f"[{'#' * filled}{'.' * (BAR_WIDTH - filled)}]"
        return [f"{bar} {self.summary(elapsed)}", *map(str, self.running[:MAX_SHOWN_JOBS])]

    def line(self, elapsed: float) -> str:
        return "; now ".join([self.summary(elapsed), *map(str, self.running[:1])])


def _stamp(folder: Path) -> int | None:
    try:
        return (folder / store.RECORD).stat().st_mtime_ns
    except OSError:
        return None


def _running(job: Job) -> Running:
    """A training writes its losses with every checkpoint."""
    with suppress(OSError, ValueError, IndexError):
        if job.stage == "train":
            last, steps = tables.read(job.folder, "loss")[-1], job.params["recipe"].steps
            note = f"(step {last['step']:,} of {steps:,}, loss {last['loss']:.4g}) "
            return Running(job, last["step"] / steps, note)
    return Running(job)
