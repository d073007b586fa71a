"""Stops a job if a file that it names is not, from its start to its end, the one in its key."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from dualicl.core.errors import JobError
from dualicl.store import atomic
from dualicl.store.fingerprint import PACKAGE
from dualicl.usercode.code import UserCode
from dualicl.usercode.files import UserFile
from dualicl.usercode.opens import Opens, recording
from dualicl.usercode.stamps import Stamps


@contextmanager
def watching(params: Mapping[str, Any], folder: Path) -> Iterator[list[str]]:
    """Wrap the stage of a job whose description holds `params`; the list then has its warnings.

    Every write to the store checks first, so a checkpoint is sound however the job ends.
    """
    named = list(dict.fromkeys(_named_within(params)))
    codes = [part for part in named if isinstance(part, UserCode)]
    stamps, warnings = _verified(named), list[str]()

    def check() -> None:
        if path := stamps.first_change():
            _forget_what_was_read()
            raise JobError(
                f"{path} changed while this job was running, so its result is not kept. Run the "
                "study again; if your own code writes there, have it write elsewhere"
            )

    atomic.preconditions.append(check)
    try:
        with recording() if codes else nullcontext(Opens()) as opens:
            yield warnings
    finally:
        atomic.preconditions.remove(check)
        check()  # after a failure too, which a change may have caused
    for code in codes:
        opens.note_mentions(code, (text for text in _within(params) if isinstance(text, str)))
    warnings += opens.warnings(stamps.covers)


def _within(stored: Any) -> Iterator[Any]:
    yield stored
    if isinstance(stored, Mapping | list):
        for item in stored.values() if isinstance(stored, Mapping) else stored:
            yield from _within(item)


def _named_within(params: object) -> Iterator[UserCode | UserFile]:
    """Not by rebuilding the whole spec, which may read the files before they are stamped."""
    for stored in _within(params):
        for kind in (UserCode, UserFile):
            if isinstance(stored, Mapping) and stored.keys() == kind.model_fields.keys():
                yield kind.model_validate(stored)


def _verified(named: list[UserCode | UserFile]) -> Stamps:
    """Stamps first and contents second, so that no edit can slip in between."""
    stamps = Stamps()
    for part in named:
        try:
            if isinstance(part, UserCode):
                for path in part.sources.files.values():
                    stamps.add(path)
            elif Path(part.location).exists():
                stamps.add(Path(part.location), part.hidden)
            part.check_unchanged()
        except ValueError as error:
            raise JobError(str(error)) from None
    return stamps


def _forget_what_was_read() -> None:
    """Readers cache a file under its planned digest, and this process may run further jobs.

    Their caches are the bounded ones; the others hold such things as a device's lock.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith(f"{PACKAGE}."):
            for value in vars(module).values():
                if hasattr(value, "cache_info") and value.cache_info().maxsize:
                    value.cache_clear()
