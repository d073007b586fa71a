"""One run of a study: what is out of date, and what has to be written down before it starts."""

import json
import os
import time
import uuid
from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import StudyError
from dualicl.pipeline import failures, history, publish
from dualicl.pipeline.ledger import RESULTS, Ledger
from dualicl.pipeline.worker import FORCED, is_done, record_stamp
from dualicl.plan.batches import KEYED, WORK, Batch, batches
from dualicl.plan.job import KEY_LENGTH, Job, with_inputs
from dualicl.plan.pipeline import Section, plan
from dualicl.plan.study import read_study
from dualicl.report import layout
from dualicl.results.phrases import some_of
from dualicl.results.selection import one_or_many
from dualicl.store.atomic import write_json
from dualicl.store.contents import checksum
from dualicl.store.fingerprint import digest, fingerprints
from dualicl.store.locks import holder_of, is_locked
from dualicl.usercode.code import codes_within
from dualicl.usercode.reads import anchors_of, traces

ONE_STUDY = "give one study file; to run several together, list them under `include:` in a new one"
KILLED = "it did not finish: it was killed (perhaps for lack of memory) or cancelled"
#: A file system's clock may be this far ahead.
CLOCK_SECONDS = 5


class Run:
    def __init__(self, file: Path, settings: dict[str, Any], overrides: list[str]) -> None:
        self.file, self.settings, self.overrides = file, settings, overrides
        self.pipeline = plan(read_study(file, settings, overrides))
        self.origin = history.origin_of(file, self.pipeline.study.settings.scale)
        #: Held from the start until the process ends.
        self.alive = ExitStack()

    @classmethod
    def from_command_line(cls, files: Sequence[Path], config: Mapping[str, Any]) -> "Run":
        """`config` holds the ``--config`` values: settings, a `study` file and a list to `set`.

        ``dualicl run`` gives them all as `packed`: JSON, in base 64.
        """
        settings = dict(config)
        if "model" in settings:
            settings["model"] = _with_typed_options(settings["model"])
        if "packed" in settings:
            settings |= json.loads(b64decode(settings.pop("packed")))
        overrides = [str(entry) for entry in one_or_many(settings.pop("set", []))]
        if "study" in settings:
            files = [Path(str(settings.pop("study")))]
        if len(files) != 1:
            raise StudyError(ONE_STUDY)
        return cls(files[0], settings, overrides)

    @cached_property
    def batches(self) -> dict[tuple[str, ...], Batch]:
        return batches(self.pipeline)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """What publishing and pruning need to know of the run."""
        study, chosen = os.path.relpath(self.file.resolve()), self.pipeline.sections
        only, made_by = self.pipeline.study.settings.only, Ledger.read().made_by
        earlier = [name for name, by in made_by.items() if by == study and name not in chosen]
        others = self._sections(earlier) if only else {}
        sections = chosen | others
        jobs = (job for section in sections.values() for job in section.jobs().values())
        return {
            "format": "plan/3",
            "command": {"study": study, "settings": self.settings, "set": self.overrides},
            "only": only,
            "chosen": list(chosen),
            "copies": [copy for section in chosen.values() for copy in section.copies],
            "keys": {name: [c["key"] for c in each.copies] for name, each in sections.items()},
            "provenance": {name: section.labels() for name, section in sections.items()},
            "reused": [job.folder.as_posix() for job in jobs if job.reused],
            "code": _report_code(),
            "page": self.pipeline.page | {"failures": causes(others)},
        }

    def _sections(self, names: list[str]) -> dict[str, Section]:
        """Those of `names` that are still in the study, and valid."""
        with suppress(StudyError):
            overrides = [*self.overrides, f"only={json.dumps(names, ensure_ascii=False)}"]
            return plan(read_study(self.file, self.settings, overrides)).sections if names else {}
        half = len(names) // 2
        return self._sections(names[:half]) | self._sections(names[half:]) if half else {}

    @cached_property
    def name(self) -> str:
        return digest(self.manifest)[:KEY_LENGTH]

    @property
    def report_plan(self) -> Path:
        return WORK / "plans" / "report" / f"{self.name}.json"

    def pending(self) -> list[Job]:
        """The jobs that a run would compute, inputs first. It checks the files that it needs."""
        needed, pending = {job.key for job in self.pipeline.targets}, []
        for section in self.pipeline.sections.values():
            if not is_done(section.table.folder):  # Snakemake then wants whole batches
                needed |= section.jobs().keys()
        for job in reversed(self.pipeline.jobs.values()):
            if job.key in needed and not is_done(job.folder):
                pending.append(job)
                needed |= {other.key for other in job.inputs.values()}
        return pending[::-1]

    @cached_property
    def without_inputs(self) -> set[str]:
        """The experiments whose tables are to be copied, though what made them has been deleted."""
        ledger = Ledger.read()
        return {
            name
            for name, section in self.pipeline.sections.items()
            if not ledger.has(section.copies[0]["key"])
            and is_done(section.table.folder)
            and not all(is_done(job.folder) for job in with_inputs([section.table]).values())
        }

    def outdated(self) -> list[Batch]:
        ledger, pending = Ledger.read(), {job.key for job in self.pending()}

        def is_current(batch: Batch) -> bool:
            keys, section = (
                {job.key for job in batch.jobs},
                self.pipeline.sections[batch.experiment],
            )
            if keys & pending:
                return False
            if batch.copy:
                return ledger.has(batch.copy["key"])
            if batch.rule in KEYED or batch.experiment in self.without_inputs:
                return True
            linked = {link.stem for link in Path(batch.link or "").glob("*.parquet")}
            return keys == linked or ledger.has(section.copies[0]["key"])

        return [batch for batch in self.batches.values() if not is_current(batch)]

    def write_plans(self) -> bool:
        """Give each batch its plan file, and say whether there is anything to do.

        Snakemake goes by age. So a plan is new if its batch is out of date, and otherwise ancient.
        """
        outdated, ledger, now = self.outdated(), Ledger.read(), time.time()
        for path in (*(RESULTS / name for name in ledger.files), *WORK.rglob("*")):
            with suppress(OSError):
                if (
                    path.lstat().st_mtime > now + CLOCK_SECONDS
                ):  # as from a zip of another time zone
                    os.utime(path, (now - CLOCK_SECONDS,) * 2, follow_symlinks=False)
        for batch in self.batches.values():
            _write_plan(batch.plan_file, batch.plan(), batch in outdated)
        is_due = ledger.latest != self.name or not publish.has_report(ledger, self.manifest)
        _write_plan(self.report_plan, {"jobs": [], "link": None, "copy": None}, is_due)
        return bool(outdated) or is_due

    def to_run(self, forced: Iterable[Batch] = ()) -> list[Job]:
        due = {job.key for job in (*self.pending(), *self._with_successors(forced))}
        return [job for job in self.pipeline.jobs.values() if job.key in due]

    def _with_successors(self, batches: Iterable[Batch]) -> list[Job]:
        """Their jobs, and all that were made from them."""
        found = {job.key: job for batch in batches for job in batch.jobs if not job.reused}
        for job in self.pipeline.jobs.values():
            if any(other.key in found for other in job.inputs.values()):
                found[job.key] = job
        return list(found.values())

    def start(self, forced: Sequence[Batch] = ()) -> list[Job]:
        """Describe the jobs that may run, and withdraw outdated results. Return those to run."""
        self.alive.enter_context(history.running(self.name))
        self._check_reads()
        jobs = self.to_run(forced)
        # A job mends an input that it finds damaged.
        may_run = {each.key for job in jobs for each in (job, *job.inputs.values())}
        this_run = {"run": uuid.uuid4().hex}  # a cap on requests counts by it
        with history.store_lock():
            for job in self.pipeline.jobs.values():
                if not job.reused and (job.key in may_run or not record_stamp(job.folder)):
                    write_json(job.folder / store.DESCRIPTION, job.description() | this_run)
                    failures.forget(job.folder)
                    if _was_killed(job):
                        holder_of(job.folder / store.LOCK).unlink(missing_ok=True)
            write_json(history.plan_path(self.name), self.manifest)
            history.remember(self.origin, history.plan_path(self.name))
        for batch in self.batches.values():
            batch.plan_file.with_suffix(FORCED).unlink(missing_ok=True)
        for batch in forced:
            stamps = {str(j.folder): record_stamp(j.folder) for j in self._with_successors([batch])}
            write_json(batch.plan_file.with_suffix(FORCED), stamps)
        redone = {job.folder.as_posix() for job in self._with_successors(forced)}
        publish.withdraw_stale(self.manifest, self.name, redone)
        return jobs

    def _check_reads(self) -> None:
        """While this run waited, another may have made one of its jobs from other files."""
        for job in (job for job in self.pipeline.jobs.values() if job.runs_users_code):
            anchors = anchors_of(codes_within(job.params))
            for trace in (trace for trace in traces(job.key) if not trace.unseen):
                for change in trace.changes(anchors):
                    raise StudyError(f"for {job.label}, {change}; run the study again")


def _report_code() -> str:
    """The report is no job, so no key covers its code and templates."""
    folder = Path(layout.__file__).parent
    templates = [checksum(path) for path in sorted(folder.glob("*.*")) if path.suffix != ".py"]
    return digest([fingerprints(["dualicl.report.assembly"]), templates])


def _write_plan(path: Path, plan: dict[str, Any], is_due: bool) -> None:
    if is_due:  # with the time, as Snakemake overlooks a newer input whose contents are the same
        write_json(path, plan | {"planned": time.time()})
        return
    if not history.read_if_whole(path):
        write_json(path, plan)
    os.utime(path, (1, 1))


def causes(sections: Mapping[str, Section]) -> dict[str, list[str]]:
    """For each experiment with failures, a line for each cause, with the jobs that it stopped."""
    found = {}
    for name, section in sections.items():
        stopped: dict[str, list[str]] = {}
        for job in section.jobs().values():
            if cause := failures.cause(job.folder) or (KILLED if _was_killed(job) else ""):
                stopped.setdefault(cause, []).append(f"{job.label} ({job.stage})")
        if stopped:
            found[name] = [f"{some_of(jobs, '; ')}: {cause}" for cause, jobs in stopped.items()]
    return found


def _was_killed(job: Job) -> bool:
    lock = job.folder / store.LOCK
    return holder_of(lock).exists() and not is_locked(lock)


def _with_typed_options(value: Any, within_options: bool = False) -> Any:
    """Snakemake hands on nested values as text, and a server's options go out as they are."""
    if isinstance(value, dict):
        return {
            k: _with_typed_options(v, within_options or k == "options") for k, v in value.items()
        }
    if isinstance(value, list):
        return [_with_typed_options(item, within_options) for item in value]
    with suppress(ValueError):
        return json.loads(value) if within_options and isinstance(value, str) else value
    return value
