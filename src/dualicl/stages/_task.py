"""What a stage is handed. A stage is a module with ``run(task)``, which may return facts."""

from pathlib import Path
from typing import Any, NamedTuple

from dualicl.errors import JobError
from dualicl.loader import load
from dualicl.spec import specs_within


class Task(NamedTuple):
    folder: Path
    params: dict[str, Any]
    inputs: dict[str, Path]
    #: How to run, such as the device. Options are not in the key, and must change no result.
    options: dict[str, Any]
    label: str = ""


def restore(family: str, stored: object) -> Any:
    """Rebuild a spec from a job's parameters, provided the files that it names are unchanged."""
    try:
        spec = load(family, stored)
        for part in specs_within(spec):
            part.check_unchanged()
    except ValueError as error:
        raise JobError(str(error)) from None
    return spec
