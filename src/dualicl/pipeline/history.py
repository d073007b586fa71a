"""Which studies use a store, and what each last ran: ``store/studies/`` and ``store/plans/``."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import BaseFileLock

from dualicl import store
from dualicl.store.atomic import write_json
from dualicl.store.fingerprint import digest
from dualicl.store.locks import holding, is_locked, lock_at

PLANS = store.STORE / "plans"
STUDIES = store.STORE / "studies"
LIVE_SUFFIX = ".live"


class Origin(NamedTuple):
    """A study as run from one folder. Paths start beside the store, so all can move together."""

    study: str
    scale: str
    folder: str


class Entry(NamedTuple):
    origin: Origin
    #: The names of its latest plan, and of the last before it that ran to its end.
    plans: list[str]

    @property
    def file(self) -> Path:
        return STUDIES / f"{digest(self.origin)[:20]}.json"

    def needed_plans(self) -> list[Path]:
        """The latest and, while that is unfinished, the one whose results it is to replace."""
        paths = [PLANS / name for name in self.plans]
        return paths[:1] if _is_finished(paths[0]) else paths

    def last_finished(self) -> Path | None:
        return next((PLANS / name for name in self.plans if _is_finished(PLANS / name)), None)


def home() -> Path:
    """Where the store really is: several folders may hold a link to one."""
    return store.STORE.resolve().parent


def origin_of(study: Path, scale: str) -> Origin:
    def named(path: Path) -> str:
        path = path.resolve()
        return str(path.relative_to(home()) if path.is_relative_to(home()) else path)

    return Origin(named(study), scale, named(Path()))


def entries() -> list[Entry]:
    """The most recently run comes first."""
    found = []
    for path in sorted(STUDIES.glob("*.json"), key=os.path.getmtime, reverse=True):
        if written := read_if_whole(path):
            found.append(Entry(Origin(**written["origin"]), written["plans"]))
    return found


def remember(origin: Origin, plan: Path) -> None:
    earlier = next((entry.last_finished() for entry in entries() if entry.origin == origin), None)
    entry = Entry(origin, [path.name for path in dict.fromkeys([plan, earlier]) if path])
    write_json(entry.file, {"format": "entry/1", "origin": origin._asdict(), "plans": entry.plans})


def read_if_whole(path: Path) -> dict[str, Any]:
    try:
        return store.read_json(path)
    except (OSError, ValueError):
        return {}


def plan_folders(plan: Path) -> dict[Path, str]:
    """Folder -> label, for the jobs of a plan. In ``plan/1``, their inputs lead to more."""
    manifest = read_if_whole(plan)
    published = {Path(copy["from"]): "" for copy in manifest.get("copies", ())}
    labelled = manifest.get("provenance", {}).values()
    return published | {Path(name): label for jobs in labelled for name, label in jobs.items()}


def _is_finished(plan: Path) -> bool:
    copies = read_if_whole(plan).get("copies", ())
    return bool(copies) and all((Path(copy["from"]) / store.RECORD).exists() for copy in copies)


def plan_path(name: str) -> Path:
    return PLANS / f"{name}.json"


def store_lock() -> BaseFileLock:
    """Keeps a run from starting while the store is pruned."""
    return lock_at(store.STORE / store.LOCK)


def running(plan: str) -> AbstractContextManager[None]:
    """Keeps pruning off the plan's queued jobs, and makes a second run of it wait for the first."""
    return holding(PLANS / f"{plan}{LIVE_SUFFIX}", "the same command")


def live_plans() -> Iterator[Path]:
    return (plan for plan in PLANS.glob("*.json") if is_locked(plan.with_suffix(LIVE_SUFFIX)))
