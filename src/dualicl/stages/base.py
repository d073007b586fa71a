"""What all stages share. Planning builds a `JobSpec`, and the job validates it again and runs it.

Planning imports every stage, so they keep torch, SciPy and matplotlib inside their methods.
"""

import importlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from dualicl.core.errors import JobError
from dualicl.core.loader import load
from dualicl.core.spec import Spec, plain, specs_within
from dualicl.core.stopwatch import Stopwatch
from dualicl.store.fingerprint import PACKAGE, fingerprints


class JobContext(NamedTuple):
    folder: Path
    #: As ``job.json`` has them. A stage reads its `JobSpec` instead.
    params: dict[str, Any]
    inputs: dict[str, Path]
    #: How to run, such as the device. Options are not in the key, and must change no result.
    options: dict[str, Any]
    label: str
    stopwatch: Stopwatch


class JobSpec(Spec):
    """The parameters of one job of a stage, and its work."""

    stage: ClassVar[str]

    def run(self, job: JobContext) -> dict[str, Any] | None:
        """Write the job's files, and return any facts for its record."""
        raise NotImplementedError

    def code(self) -> dict[str, str]:
        """The fingerprints of our code that its key covers."""
        return fingerprints(our_modules(specs_within(self)))

    def stored(self) -> dict[str, Any]:
        """As JSON data, without the optional fields that are empty."""
        fields = type(self).model_fields
        return {key: v for key, v in plain(self).items() if v or fields[key].is_required()}


def our_modules(specs: Iterable[Spec]) -> set[str]:
    names = {name for spec in specs for name in (type(spec).__module__, *spec.modules())}
    return {name for name in names if name.startswith(f"{PACKAGE}.")}


def of_kind(family: str) -> GetPydanticSchema:
    """Marks a field that holds any kind of `family`. A spec is taken as it is, and JSON loaded."""
    schema = core_schema.no_info_plain_validator_function(partial(load, family))
    return GetPydanticSchema(lambda _type, _handler: schema.copy())


def run_stage(stage: str, job: JobContext) -> dict[str, Any]:
    """Run `TableJob` of ``table.py``, say. It goes by name, so that a key has one stage's code."""
    name = f"text_{stage}" if job.params.get("modality") == "text" else stage
    module = importlib.import_module(f"{PACKAGE}.stages.{name}")
    kind: type[JobSpec] = getattr(module, f"{name.title().replace('_', '')}Job")
    try:
        spec = kind.model_validate(job.params)
    except ValueError as error:
        raise JobError(str(error)) from None
    return spec.run(job) or {}
