"""What the Snakefile needs: one object that plans a study and answers its rules' questions."""

import json
import uuid
from base64 import b64decode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import StudyError
from dualicl.pipeline import history, publish
from dualicl.pipeline.history import Origin
from dualicl.plan.job import KEY_LENGTH, Job
from dualicl.plan.pipeline import Pipeline, plan
from dualicl.plan.study import read_study
from dualicl.results.selection import one_or_many
from dualicl.store.atomic import write_json
from dualicl.store.fingerprint import digest


class Run:
    def __init__(self, pipeline: Pipeline, origin: Origin | None = None) -> None:
        self.pipeline, self.origin = pipeline, origin
        name = digest(pipeline.manifest)[:KEY_LENGTH]
        self.manifest_path = history.PLANS / f"{name}.json"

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
            raise StudyError("give one study file: studies are not merged")
        study = read_study(files[0], settings, overrides)
        return cls(plan(study), history.origin_of(files[0], study.settings.scale))

    def job(self, key: str) -> Job:
        if key not in self.pipeline.jobs:
            raise StudyError(
                f"the study has no job {key}. If it was queued, the study file or the code "
                "changed meanwhile: run the study again"
            )
        return self.pipeline.jobs[key]

    def targets(self) -> list[str]:
        return _markers(self.pipeline.targets)

    def reported(self) -> dict[str, str]:
        """The published files that Snakemake's own report shows, each with its heading."""
        files = {}
        for copy in self.pipeline.manifest["copies"]:
            if "stem" in copy:
                name = f"{copy['stem']}.png"
            else:
                name = "curves.parquet" if copy["to"] else "claims.parquet"
            files[(publish.RESULTS / copy["to"] / name).as_posix()] = copy["to"] or "Claims"
        return files

    def inputs(self, key: str) -> list[str]:
        return _markers(list(self.job(key).inputs.values()))

    def pending(self) -> list[Job]:
        """The jobs that a run would compute, inputs first."""
        needed = {job.key for job in self.pipeline.targets}
        pending = []
        for job in reversed(self.pipeline.jobs.values()):
            if job.key in needed and not store.is_complete(job.folder):
                pending.append(job)
                needed |= {other.key for other in job.inputs.values()}
        return pending[::-1]

    def unmark_damaged(self) -> None:
        """Show Snakemake a job as not done if one of its files was deleted or cut short."""
        for job in self.pipeline.jobs.values():
            if (job.folder / store.MARKER).exists() and not store.is_complete(job.folder):
                (job.folder / store.MARKER).unlink(missing_ok=True)

    def start(self) -> None:
        """Write down every job that may run, and take outdated results out of sight."""
        this_run = {"run": uuid.uuid4().hex}  # a cap on requests counts by it
        with history.store_lock():
            for job in self.pipeline.jobs.values():
                finished = (job.folder / store.MARKER, job.folder / store.DESCRIPTION)
                if not all(path.exists() for path in finished):
                    write_json(job.folder / store.DESCRIPTION, job.description() | this_run)
            write_json(self.manifest_path, self.pipeline.manifest)
            # Held for as long as this object lives, which keeps pruning off its queued jobs.
            self.alive = history.announce_live(self.manifest_path)
            if self.origin:
                history.remember(self.origin, self.manifest_path)
        publish.withdraw_stale(self.pipeline.manifest)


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


def _markers(jobs: list[Job]) -> list[str]:
    return list(dict.fromkeys((job.folder / store.MARKER).as_posix() for job in jobs))
