"""How far a run has come. It is read from the store, and so also holds for jobs on a cluster."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from dualicl import store
from dualicl.pipeline import failures
from dualicl.pipeline.worker import record_stamp
from dualicl.plan.costs import cost, duration
from dualicl.plan.job import Job
from dualicl.stages.train import TrainJob
from dualicl.store import contents, tables
from dualicl.store.locks import holder_of

BAR_WIDTH = 20
MAX_SHOWN_JOBS = 4
#: The estimates count for this many seconds of measured pace, which steadies the start.
TRUST_SECONDS = 60
#: A job that reports no steps is taken to keep the pace up to this share, and then to be late.
MAX_ASSUMED_SHARE = 0.9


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
        self._old_records = {job.key: record_stamp(job.folder) for job in jobs}
        self._head_start: dict[str, float] = {}
        self._done, self._left = self._work()
        #: Seconds since the run began: now, and when work was last seen to be done.
        self._elapsed = self._advanced = 0.0

    def update(self, elapsed: float) -> None:
        self.running, self.failed, self._elapsed = [], 0, elapsed
        for key, job in list(self.unfinished.items()):
            if record_stamp(job.folder) != self._old_records[key] and contents.is_complete(
                job.folder
            ):
                del self.unfinished[key]
            elif holder_of(job.folder / store.LOCK).exists():
                self.running.append(_running(job))
                self._head_start.setdefault(key, self.running[-1].share)
            else:
                self.failed += (job.folder / failures.FILE).exists()
        self.running.sort(key=lambda each: each.job.stage != "train")
        done, self._left = self._work()
        if done != self._done:
            self._done, self._advanced = done, elapsed

    def _work(self) -> tuple[float, float]:
        """In estimated seconds: what this run has done, and what is left."""
        left = sum(self._seconds[key] for key in self.unfinished)
        left -= sum(each.share * self._seconds[each.job.key] for each in self.running)
        resumed = sum(share * self._seconds[key] for key, share in self._head_start.items())
        return max(sum(self._seconds.values()) - resumed - left, 0), left

    def _pace(self, elapsed: float, done: float) -> float:
        return (elapsed + TRUST_SECONDS) / (done + TRUST_SECONDS * self.cores)

    def _seconds_left(self) -> float:
        silent = sum(self._seconds[each.job.key] for each in self.running if not each.share)
        at_pace = (self._elapsed - self._advanced) / self._pace(self._advanced, self._done)
        assumed = min(at_pace, MAX_ASSUMED_SHARE * silent)
        return (self._left - assumed) * self._pace(self._elapsed, self._done + assumed)

    def summary(self) -> str:
        if not self.unfinished:
            return "copying the results from the store"
        jobs = f"{self.count - len(self.unfinished)} of {self.count} jobs"
        failed = f", {self.failed} failed" * bool(self.failed)
        left = duration(max(self._seconds_left(), 1))
        return f"{jobs} in {duration(self._elapsed)}{failed}, about {left} left"

    def display(self) -> list[str]:
        filled = round(BAR_WIDTH * self._done / (self._done + self._left or 1))
        bar = f"[{'#' * filled}{'.' * (BAR_WIDTH - filled)}]"
        return [f"{bar} {self.summary()}", *map(str, self.running[:MAX_SHOWN_JOBS])]

    def line(self) -> str:
        return "; now ".join([self.summary(), *map(str, self.running[:1])])


def _running(job: Job) -> Running:
    """A training writes its losses with every checkpoint."""
    with suppress(OSError, ValueError, IndexError):
        if job.stage == "train":
            last, steps = (
                tables.read(job.folder, "loss")[-1],
                cast(TrainJob, job.params).recipe.steps,
            )
            note = f"(step {last['step']:,} of {steps:,}, loss {last['loss']:.4g}) "
            return Running(job, last["step"] / steps, note)
    return Running(job)
