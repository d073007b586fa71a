"""What the Snakefile needs: one object that plans a study and answers its rules' questions."""

import json
import os
import uuid
from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import StudyError
from dualicl.pipeline import carried, failures, history, publish
from dualicl.pipeline.conclusion import Conclusion, conclude
from dualicl.pipeline.history import Origin
from dualicl.pipeline.ledger import NOTICE_TEXT, RESULTS
from dualicl.plan.batches import batches, early_batches
from dualicl.plan.costs import announce
from dualicl.plan.job import KEY_LENGTH, Job
from dualicl.plan.pipeline import Pipeline, plan
from dualicl.plan.reuse import notices
from dualicl.plan.study import read_study
from dualicl.report import layout
from dualicl.results.selection import one_or_many
from dualicl.store import contents
from dualicl.store.atomic import write_json
from dualicl.store.fingerprint import digest

ONE_STUDY = "give one study file; to run several together, list them under `include:` in a new one"


class Run:
    def __init__(self, pipeline: Pipeline, origin: Origin, command: dict[str, Any]) -> None:
        """`command` has the study's file, and the `settings` and `set` of the command line."""
        self.pipeline, self.origin, self.command = pipeline, origin, command
        name = digest(pipeline.manifest)[:KEY_LENGTH]
        self.manifest_path = history.PLANS / f"{name}.json"
        self.scheduled: list[Job] = []
        self._batch_of: dict[str, list[Job]] = {}
        self._priority: dict[str, float] = {}
        self._notices: list[str] = []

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
        study = read_study(files[0], settings, overrides)
        origin = history.origin_of(files[0], study.settings.scale)
        return cls(
            plan(study),
            origin,
            {"study": os.path.relpath(files[0].resolve()), "settings": settings, "set": overrides},
        )

    def job(self, key: str) -> Job:
        if key not in self.pipeline.jobs:
            raise StudyError(
                f"the study has no job {key}. If it was queued, the study file or the code "
                "changed meanwhile: run the study again"
            )
        return self.pipeline.jobs[key]

    def targets(self) -> list[str]:
        return self._markers(self.pipeline.targets)

    def reported(self) -> dict[str, str]:
        """The published files that Snakemake's own report shows, each with its heading."""
        files = {(RESULTS / layout.CLAIMS).as_posix(): "Claims"}
        for name, section in self.pipeline.sections.items():
            for file in ("curves.parquet", *(f"{stem}.png" for stem in section.figures)):
                files[(RESULTS / name / file).as_posix()] = name
        return files

    def inputs(self, key: str) -> list[str]:
        jobs = self._led_by(key) or [self.job(key)]
        own = {job.key for job in jobs}
        return self._markers(n for job in jobs for n in job.inputs.values() if n.key not in own)

    def priority(self, key: str) -> float:
        """Exact results come first; and then the trainings, so that no core idles at the end."""
        return self._priority.get(key, 0)

    def arguments(self, key: str) -> list[str]:
        """Those of `dualicl.job`."""
        if batch := self._led_by(key):
            return ["--batch", *(job.folder.as_posix() for job in batch)]
        return [self.job(key).folder.as_posix()]

    def _led_by(self, key: str) -> list[Job]:
        """Snakemake knows a batch by the key of its last job."""
        batch = self._batch_of.get(key, [])
        return batch if batch and batch[-1].key == key else []

    def _markers(self, jobs: Iterable[Job]) -> list[str]:
        known = (self._batch_of.get(job.key, [job])[-1] for job in jobs)
        return list(dict.fromkeys((job.folder / store.MARKER).as_posix() for job in known))

    def pending(self) -> list[Job]:
        """The jobs that a run would compute, inputs first. It checks the files that it needs."""
        needed = {job.key for job in self.pipeline.targets}
        pending = []
        for job in reversed(self.pipeline.jobs.values()):
            # Prompts can fill a disk, so they are left to the jobs that read them.
            is_done = contents.is_complete if job.stage == "data" else contents.is_intact
            if job.key in needed and not is_done(job.folder):
                pending.append(job)
                needed |= {other.key for other in job.inputs.values()}
        return pending[::-1]

    def overview(self, pending: list[Job]) -> str:
        jobs = self.pipeline.jobs
        return "\n".join([announce(pending, len(jobs)), *notices(pending, jobs.values())])

    def schedule(self, cores: int | None = None) -> list[Job]:
        """Show Snakemake which jobs are to be done, and return them. With `cores`, in batches."""
        self.scheduled = self.pending()
        if cores and any(job.stage == "train" for job in self.scheduled) and carried.restore():
            self.scheduled = self.pending()
        _unmark(self.scheduled)
        if cores:
            self._arrange(cores)
        return self.scheduled

    def _arrange(self, cores: int) -> None:
        sections, topics = self.pipeline.sections, self.pipeline.manifest["page"]["topics"]
        in_order = [name for topic in topics for name in topic["experiments"] if name in sections]
        needs = {name: sections[name].jobs().keys() for name in in_order}
        early = early_batches(self.scheduled, needs)
        self._batch_of = {job.key: batch for batch in reversed(early) for job in batch}
        rest = [job for job in self.scheduled if job.key not in self._batch_of]
        self._batch_of |= {job.key: batch for batch in batches(rest, needs, cores) for job in batch}

        trainings = {job.key for job in self.scheduled if job.stage == "train"}
        exact = {key for keys in needs.values() if not keys & trainings for key in keys}
        self._priority = dict.fromkeys(trainings, 1) | dict.fromkeys(exact, 2)
        self._priority |= {batch[-1].key: 2 + 1 / place for place, batch in enumerate(early, 1)}

    def start(self) -> None:
        """Write down every job that may run, and take outdated results out of sight."""
        this_run = {"run": uuid.uuid4().hex}  # a cap on requests counts by it
        may_run = {j.key for job in self.scheduled for j in (job, *job.inputs.values())}
        with history.store_lock():
            for job in self.pipeline.jobs.values():
                if job.reused:
                    continue
                if job.key in may_run or not (job.folder / store.MARKER).exists():
                    write_json(job.folder / store.DESCRIPTION, job.description() | this_run)
                    failures.forget(job.folder)
            write_json(self.manifest_path, self.pipeline.manifest)
            # Held for as long as this object lives, which keeps pruning off its queued jobs.
            self.alive = history.announce_live(self.manifest_path)
            history.remember(self.origin, self.manifest_path)
        publish.withdraw_stale(self.pipeline.manifest, self.manifest_path.name, self.command)

    def publish_so_far(self, unfinished: Set[str]) -> Path | None:
        """Publish all but the jobs with these keys, and return the report's path."""
        running = [n for n, s in self.pipeline.sections.items() if s.jobs().keys() & unfinished]
        so_far = self.pipeline.without(unfinished, running=running)
        published = publish.publish(so_far.manifest, self.manifest_path.name, NOTICE_TEXT)
        self._notices += published[1] if published else []
        return published[0] if published else None

    def conclude(self, errors: bool = False) -> Conclusion:
        pending = self.pending()
        # A batch leaves its marker whatever happens, and on a full disk no cause beside it.
        errors |= any(Path(marker).exists() for marker in self._markers(pending))
        _unmark(pending)
        found = conclude(self.pipeline, self.manifest_path.name, pending, errors)
        return found._replace(lines=list(dict.fromkeys([*self._notices, *found.lines])))


def _unmark(jobs: Iterable[Job]) -> None:
    for job in jobs:
        if (job.folder / store.MARKER).exists():
            (job.folder / store.MARKER).unlink(missing_ok=True)


def check_not_repeated(words: Sequence[str]) -> None:
    """Snakemake silently keeps only the last of a repeated option."""
    given = [word.partition("=")[0] for word in words]
    if sum(word in ("--configfile", "--configfiles") for word in given) > 1:
        raise StudyError(ONE_STUDY)
    if sum(word in ("--config", "-C") for word in given) > 1:
        raise StudyError(
            "give --config once, with all values after it: --config scale=smoke seed=1"
        )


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
