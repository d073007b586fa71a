"""Finds the stored trainings that differ from a planned one in our code, length or snapshots."""

import json
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from dualicl import store
from dualicl.core.spec import keyed
from dualicl.store.contents import is_intact
from dualicl.store.fingerprint import digest
from dualicl.store.formats import check_format
from dualicl.training.layout import weights_path
from dualicl.training.recipe import Pretraining
from dualicl.usercode.code import codes_within
from dualicl.usercode.reads import changed_reads, traces


class _Described(NamedTuple):
    #: A digest of all its parameters but `steps` and the snapshots, with the user's code and files.
    family: str
    steps: int
    further_snapshots: tuple[int, ...]
    code: dict[str, str]
    #: Whether it is from a version that keeps a trace of what a user's code reads.
    is_traced: bool


class StoredTrainings:
    """An index of the folders in ``store/train``, read when it is first asked."""

    def __init__(self, trainings: Path = store.STORE / "train") -> None:
        self.trainings = trainings

    def of_other_code(self, model: Pretraining, code: dict[str, str]) -> Path | None:
        """The intact training of `model` that started last, of those that other code made."""
        found = {
            folder: _record(folder).get("started", "")
            for folder, theirs in self._family_of(model).items()
            if theirs.steps == model.recipe.steps
            and (theirs.code != code or not _is_another_run(theirs, model))
            and all(weights_path(folder, s).exists() for s in (None, *model.recipe.saved_steps()))
        }
        latest_first = sorted(found, key=lambda folder: (found[folder], folder), reverse=True)
        return next(filter(is_intact, latest_first), None)

    def relatives(self, model: Pretraining, code: dict[str, str]) -> dict[Path, int]:
        """The same code's runs with other lengths or snapshots, and the steps that each shares."""
        found = {
            folder: model.recipe.steps_shared_with(theirs.steps)
            for folder, theirs in self._family_of(model).items()
            if theirs.code == code and _is_another_run(theirs, model)
            if any(folder.glob(".*.safetensors"))
        }
        return {folder: shared for folder, shared in found.items() if shared}

    @cached_property
    def _families(self) -> dict[str, dict[Path, _Described]]:
        families = defaultdict[str, dict[Path, _Described]](dict)
        for path in sorted(self.trainings.glob(f"[!.]*/{store.DESCRIPTION}")):
            try:
                described = _described(path.read_bytes())
            except (OSError, ValueError, KeyError, TypeError):
                continue  # damaged, or in a later format
            families[described.family][path.parent] = described
        return families

    def _family_of(self, model: Pretraining) -> dict[Path, _Described]:
        family = self._families.get(_family(model), {})
        if not (codes := codes_within(model)):
            return family
        family = {f: theirs for f, theirs in family.items() if not changed_reads(f.name, codes)}
        return {f: theirs for f, theirs in family.items() if self._is_as_described(f, family)}

    def _is_as_described(self, folder: Path, family: dict[Path, _Described]) -> bool:
        """Whether the user's code in its description made its weights, from today's inputs."""
        record = _record(folder)
        has_unfollowed_reads = any("under its `depends`" in w for w in record.get("warnings", ()))
        if has_unfollowed_reads or (family[folder].is_traced and not any(traces(folder.name))):
            return False
        # Weights that are marked `adopted` came from another folder, whose user's code may differ.
        sources = [self.trainings.parent / n for n in record.get("continued", {}).get("from", ())]
        sources = [source for source in sources if "adopted" in _record(source)]
        if "adopted" in record:
            sources.append(self.trainings.parent / record["adopted"]["from"])
        others = {other: theirs for other, theirs in family.items() if other != folder}
        return all(source in others and self._is_as_described(source, others) for source in sources)


def _is_another_run(theirs: _Described, model: Pretraining) -> bool:
    ours = model.recipe
    return (theirs.steps, theirs.further_snapshots) != (ours.steps, ours.further_snapshots)


def _record(folder: Path) -> dict[str, Any]:
    try:
        return store.read_json(folder / store.RECORD)
    except (OSError, ValueError):
        return {}


def _family(model: Pretraining) -> str:
    params = keyed(model)
    return digest(
        params | {"recipe": params["recipe"] | {"steps": None, "further_snapshots": None}}
    )


@cache
def _described(content: bytes) -> _Described:
    """Validating fills in the keys that an earlier format lacked."""
    description = json.loads(content)
    check_format(description["format"], "job/2", Path(store.DESCRIPTION))
    params = {key: value for key, value in description["params"].items() if key != "reuse"}
    if description["format"] == "job/1" and params["recipe"]["recipe"] == "fast":
        params["recipe"]["recipe"] = "fast_v1"
    model = Pretraining.model_validate(params)
    is_traced = description["format"] != "job/1" and "reuse" not in description["params"]
    run = model.recipe.steps, model.recipe.further_snapshots
    return _Described(_family(model), *run, description["code"], is_traced)
