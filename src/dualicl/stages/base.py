"""What a stage is handed. A stage is a module with ``run(job)``, which may return facts."""

import importlib
from pathlib import Path
from typing import Any, NamedTuple

from dualicl.core.errors import JobError
from dualicl.core.loader import load
from dualicl.core.stopwatch import Stopwatch


class JobContext(NamedTuple):
    folder: Path
    params: dict[str, Any]
    inputs: dict[str, Path]
    #: How to run, such as the device. Options are not in the key, and must change no result.
    options: dict[str, Any]
    label: str
    stopwatch: Stopwatch


def restore(family: str, stored: object) -> Any:
    """Rebuild a spec from a job's parameters."""
    try:
        return load(family, stored)
    except ValueError as error:
        raise JobError(str(error)) from None


def by_modality(stage: str, job: JobContext) -> Any:
    """Run ``stages/<modality>/<stage>.py``: by name, so that no key has the other one's code."""
    return importlib.import_module(f"dualicl.stages.{job.params['modality']}.{stage}").run(job)
