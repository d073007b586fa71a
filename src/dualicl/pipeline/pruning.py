"""Finds the folders of a store that no study uses, and removes them."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from filelock import Timeout

from dualicl import store
from dualicl.pipeline import history
from dualicl.pipeline.ledger import Ledger
from dualicl.plan.job import KEY_LENGTH
from dualicl.store.locks import is_locked, lock_at

_KEY = re.compile(rf"[0-9a-f]{{{KEY_LENGTH}}}")


def job_folders() -> list[Path]:
    """Whatever else is in the store is not ours to remove."""
    return sorted(
        folder
        for folder in store.STORE.glob("*/*")
        if _KEY.fullmatch(folder.name)
        and not folder.is_symlink()
        and (folder / store.DESCRIPTION).is_file()
    )


def unused(entries: Iterable[history.Entry], also_used: Iterable[Path]) -> list[Path]:
    """What is needed by none of `entries`, `also_used`, ``results/`` or anything now running."""
    folders = job_folders()
    waiting = {*also_used, *(Path(origin[1]) for origin in Ledger.read().files.values())}
    waiting |= {folder for folder in folders if is_locked(folder / store.LOCK)}
    for plan in _kept_plans(entries):
        waiting |= history.plan_folders(plan).keys()
    used = set()
    while waiting:
        used.add(folder := waiting.pop())
        description = history.read_if_whole(folder / store.DESCRIPTION)
        waiting |= {store.STORE / name for name in description.get("inputs", {}).values()}
        waiting |= set(folders_named(description.get("params")))
        waiting -= used
    return [folder for folder in folders if folder not in used]


def _kept_plans(entries: Iterable[history.Entry]) -> set[Path]:
    return {*history.live_plans(), *(plan for entry in entries for plan in entry.needed_plans())}


def folders_named(params: Any) -> Iterator[Path]:
    """The job folders in which a user's files lie, as a checkpoint of an earlier run does."""
    if isinstance(params, dict):
        if isinstance(params.get("location"), str):
            path = Path(params["location"]).resolve()
            # By their names alone, since the store may have moved since the path was written.
            for folder in (path, *path.parents):
                if _KEY.fullmatch(folder.name):
                    yield store.STORE / folder.parent.name / folder.name
        params = list(params.values())
    if isinstance(params, list):
        for item in params:
            yield from folders_named(item)


def size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))


def remove(folder: Path) -> bool:
    """False if a job has started in it meanwhile."""
    try:
        with lock_at(folder / store.LOCK).acquire(blocking=False):
            # Should this be cut short, the rest neither passes for a result nor is overlooked.
            rest = sorted(folder.iterdir(), key=lambda path: path.name == store.DESCRIPTION)
            for path in [folder / store.RECORD, *rest]:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                elif not path.name.startswith(store.LOCK):
                    path.unlink(missing_ok=True)
    except Timeout:
        return False
    shutil.rmtree(folder, ignore_errors=True)
    return True


def remove_old_plans(entries: Iterable[history.Entry]) -> None:
    for plan in set(history.PLANS.glob("*.json")) - _kept_plans(entries):
        plan.unlink()
        plan.with_suffix(history.LIVE_SUFFIX).unlink(missing_ok=True)
