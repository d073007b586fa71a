"""Finds the stored trainings that had the same parameters as a job, and other code."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.loader import load
from dualicl.core.spec import SourceText, Unkeyed, keyed, plain
from dualicl.store.fingerprint import digest
from dualicl.training.layout import BEHAVIOUR, RESUME_STATE
from dualicl.training.recipe import Training
from dualicl.training.released import is_release
from dualicl.usercode.files import user_file


class Lineage:
    """An index of the folders in ``store/train`` that hold weights."""

    def __init__(self, trainings: Path) -> None:
        self.folders: dict[str, list[Path]] = defaultdict(list)
        states = sorted(trainings.glob(f"*/{RESUME_STATE}"), key=_promise, reverse=True)
        for folder in (state.parent for state in states):
            try:
                params = store.read_json(folder / store.DESCRIPTION)["params"]
                self.folders[_identity(params)].append(folder)
            except (OSError, ValueError, KeyError):
                continue  # damaged, or written by a later release

    def forerunners(self, params: dict[str, Any], code: dict[str, str]) -> list[Path]:
        """The trainings that a job might adopt, the most promising first."""
        found = self.folders.get(_identity(params), [])
        if not found and (released := self.folders.get(_released_identity(params))):
            found = [
                f for f in released if is_release(store.read_json(f / store.DESCRIPTION)["code"])
            ]
        if params["reuse"] == "source":
            return [folder for folder in found if _was_trained_by(folder, params, code)]
        return found


def adoption(folder: Path) -> dict[str, Any] | None:
    """Where a training was adopted from, and on what evidence."""
    path = folder / BEHAVIOUR
    return store.read_json(path).get("adopted") if path.exists() else None


def _promise(state: Path) -> tuple[bool, float]:
    """Finished before interrupted, and then the latest."""
    record = state.with_name(store.RECORD)
    return record.exists(), (record if record.exists() else state).stat().st_mtime


def _validated(params: dict[str, Any]) -> list[Any]:
    """By today's models, which fill in the keys that an earlier release lacked."""
    world, recipe = load("worlds", params["world"]), Training.model_validate(params["recipe"])
    return [world, recipe, params["seed"], params["model_seed"]]


def _identity(params: dict[str, Any]) -> str:
    return digest(plain(_validated(params), Unkeyed, SourceText))


def _released_identity(params: dict[str, Any]) -> str:
    """Release 0.1 left out the hidden entries of a folder under `depends`."""
    world = _validated(params)[0]
    files = [user_file(f.location, None, hidden=False) for f in getattr(world, "depends", ())]
    return (
        _identity(params | {"world": world.model_copy(update={"depends": tuple(files)})})
        if files
        else ""
    )


def _was_trained_by(folder: Path, params: dict[str, Any], code: dict[str, str]) -> bool:
    theirs = store.read_json(folder / store.DESCRIPTION)
    same = keyed(_validated(theirs["params"])) == keyed(_validated(params))
    return same and theirs["code"] == code and not adoption(folder)
