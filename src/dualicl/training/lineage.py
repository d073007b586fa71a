"""Finds the stored trainings that differ from a job only in their code, or in their length."""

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
        self.of_any_length: dict[str, list[Path]] = defaultdict(list)
        states = sorted(trainings.glob(f"*/{RESUME_STATE}"), key=_promise, reverse=True)
        for folder in (state.parent for state in states):
            try:
                validated = _validated(_described(folder)["params"])
                self.folders[_identity(validated)].append(folder)
                self.of_any_length[_but_for_length(validated)].append(folder)
            except (OSError, ValueError, KeyError):
                continue  # damaged, or written by a later release

    def forerunners(self, params: dict[str, Any], code: dict[str, str]) -> list[Path]:
        """The trainings that a job might adopt, the most promising first."""
        found = self.folders.get(_identity(_validated(params)), [])
        if not found and (released := self.folders.get(_released_identity(params))):
            found = [
                f for f in released if is_release(store.read_json(f / store.DESCRIPTION)["code"])
            ]
        if params["reuse"] == "source":
            return [folder for folder in found if _was_trained_by(folder, params, code)]
        return found

    def relatives(self, params: dict[str, Any], code: dict[str, str]) -> dict[Path, int]:
        """The same code's runs of other lengths, and how many steps each shares with a job."""
        validated, found = _validated(params), {}
        recipe = validated[1]
        for folder in self.of_any_length.get(_but_for_length(validated), []):
            theirs = _described(folder)
            steps = theirs["params"]["recipe"]["steps"]
            allowed = params["reuse"] != "source" or not adoption(folder)
            if theirs["code"] == code and allowed and steps != recipe.steps:
                found[folder] = recipe.steps_shared_with(steps)
        return {folder: shared for folder, shared in found.items() if shared}


def adoption(folder: Path) -> dict[str, Any] | None:
    """Where a training was adopted from, and on what evidence."""
    path = folder / BEHAVIOUR
    return store.read_json(path).get("adopted") if path.exists() else None


def _promise(state: Path) -> tuple[bool, float]:
    """Finished before interrupted, and then the latest."""
    record = state.with_name(store.RECORD)
    return record.exists(), (record if record.exists() else state).stat().st_mtime


def _described(folder: Path) -> dict[str, Any]:
    """A training's description, with its recipe under today's name."""
    description = store.read_json(folder / store.DESCRIPTION)
    recipe = description["params"]["recipe"]
    if description["format"] == "job/1" and recipe["recipe"] == "fast":
        recipe["recipe"] = "fast_v1"
    return description


def _validated(params: dict[str, Any]) -> list[Any]:
    """By today's models, which fill in the keys that an earlier release lacked."""
    world, recipe = load("worlds", params["world"]), Training.model_validate(params["recipe"])
    return [world, recipe, params["seed"], params["model_seed"]]


def _identity(validated: list[Any]) -> str:
    return digest(plain(validated, Unkeyed, SourceText))


def _but_for_length(validated: list[Any]) -> str:
    world, recipe, *seeds = keyed(validated)
    return digest([world, recipe | {"steps": None}, seeds])


def _released_identity(params: dict[str, Any]) -> str:
    """Release 0.1 left out the hidden entries of a folder under `depends`."""
    world, *rest = _validated(params)
    files = [user_file(f.location, None, hidden=False) for f in getattr(world, "depends", ())]
    return _identity([world.model_copy(update={"depends": tuple(files)}), *rest]) if files else ""


def _was_trained_by(folder: Path, params: dict[str, Any], code: dict[str, str]) -> bool:
    theirs = _described(folder)
    same = keyed(_validated(theirs["params"])) == keyed(_validated(params))
    return same and theirs["code"] == code and not adoption(folder)
