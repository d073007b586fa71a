"""Keeps a job's result true to its key: what it reads is traced, and a change stops it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from dualicl.core.errors import JobError
from dualicl.store import atomic
from dualicl.store.fingerprint import PACKAGE
from dualicl.usercode.code import UserCode
from dualicl.usercode.files import Stamp, UserFile, left_out, list_folder
from dualicl.usercode.reads import READS, Trace, changed_reads
from dualicl.usercode.tracing import Tracer


@contextmanager
def watching(params: Mapping[str, Any], folder: Path) -> Iterator[list[str]]:
    """Wrap the stage of the job in `folder`; the list then has its warnings.

    Every write to the store checks first, and saves the trace, so a checkpoint is sound however
    the job ends.
    """
    named = list(dict.fromkeys(_named_within(params)))
    codes = [part for part in named if isinstance(part, UserCode)]
    traces = folder.parent.parent / READS.name
    if codes and (reasons := changed_reads(folder.name, codes, traces)):  # an earlier attempt's
        raise JobError(f"this job's plan is out of date ({reasons[0]}); run the study again")
    stamps, warnings = _verified(named), list[str]()
    tracer, saved = Tracer(codes, folder, stamps.covers), list[Trace]()
    file = traces / folder.name / f"{uuid4().hex}.json"

    def check() -> None:
        if path := stamps.first_change() or tracer.first_change():
            _forget_what_was_read()
            raise JobError(
                f"{path} changed while this job was running, so its result is not kept. Run the "
                "study again; if your own code writes there, have it write elsewhere"
            )

    def check_and_save() -> None:
        check()
        if codes and (trace := tracer.trace()) not in saved[-1:]:
            saved.append(trace)  # first, since the write calls this again
            atomic.write_json(file, trace.model_dump(mode="json"))

    atomic.preconditions.append(check_and_save)
    try:
        with tracer.listening() if codes else nullcontext():
            yield warnings
        check_and_save()
    finally:
        atomic.preconditions.remove(check_and_save)
        check()  # after a failure too, which a change may have caused
    warnings += (
        f"{reason}, so it runs every time. To have it cached, list its inputs under `depends`, or "
        "write `depends: []` if it has none."
        for reason in tracer.trace().unseen
    )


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


def _verified(named: list[UserCode | UserFile]) -> "Stamps":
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


class Stamps:
    """How some files and folders, and every link and folder on the way to them, stand now.

    It notices a change even if it was undone, from times that no program can set.
    """

    def __init__(self) -> None:
        self.stamps: dict[Path, Stamp] = {}
        #: Folders that only lead somewhere; their other entries may come and go.
        self.passed: set[Path] = set()
        #: Folders that count whole -> their entries that do, and those that do not.
        self.entries: dict[Path, tuple[set[str], set[str]]] = {}

    def add(self, path: Path, hidden: bool = True) -> None:
        self._add_route(path)
        if path.is_dir():
            listing = list_folder(path, hidden)
            for name in (*listing.folders, *listing.files, *listing.aliases):
                self._add_route(path / name)
            for folder in map(Path.resolve, listing.folders.values()):
                self.entries[folder] = _entries(folder)

    def _add_route(self, path: Path) -> None:
        for step in route(path):
            if step not in self.stamps:
                self.stamps[step] = Stamp.of(step.lstat())
                if _is_real_folder(step):
                    self.passed.add(step)

    def covers(self, file: Path) -> bool:
        return all(step in self.stamps for step in route(file) if not _is_real_folder(step))

    def first_change(self) -> Path | None:
        # Backwards, so that a file is named rather than the folder that holds it.
        return next((path for path in reversed(self.stamps) if self._has_changed(path)), None)

    def _has_changed(self, path: Path) -> bool:
        with suppress(OSError):
            before, now = self.stamps[path], Stamp.of(path.lstat())
            if now == before:
                return False
            if now.inode != before.inode or path not in self.passed:
                return True
            if now.modified == before.modified:  # no entry came or went, so it was moved
                return True
            if path in self.entries:
                (counted, others), found = self.entries[path], _entries(path)
                if found[0] != counted or found[1] == others:  # no by-product explains it
                    return True
                self.entries[path] = found
            self.stamps[path] = now
            return False
        return True


def route(path: Path) -> list[Path]:
    """Every folder and link that is passed in opening `path`, and the end, by their real names."""
    steps, here = [], Path(path.anchor)
    for part in path.parts[1:]:
        here = here.parent if part == ".." else here / part
        steps.append(here)
        if here.is_symlink():
            steps += route(here.parent / here.readlink())
            here = here.resolve()
    return steps


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _entries(folder: Path) -> tuple[set[str], set[str]]:
    others = left_out(folder)
    return {entry.name for entry in folder.iterdir()} - others, others
