"""Skips the steps that stored runs of other lengths have already taken."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from dualicl.nn.weights import load_described, load_tensors, save_tensors
from dualicl.training.layout import RESUME_STATE, branch_paths, weights_path
from dualicl.training.trainer import Trainer

#: What reading another training's file may end in: it can be damaged, or pruned meanwhile.
UNUSABLE = (OSError, ValueError)


class Shortcuts:
    """`relatives` gives, for each stored run, how many of its steps are this run's too."""

    def __init__(self, relatives: Mapping[Path, int]) -> None:
        self.relatives = relatives
        #: From a step, to a later one and the file of its state.
        self.jumps: dict[int, tuple[int, Path]] = {}
        self.steps_skipped, self.sources = 0, set[Path]()

    def lay_out(self, trainer: Trainer, folder: Path, about: dict[str, Any]) -> None:
        """Plan the jumps from the trainer's step on, and copy the snapshots that they pass."""
        recipe, relatives = trainer.recipe, self.relatives
        states = dict(_states(relatives))
        copied = {
            step
            for step in recipe.saved_steps()
            if trainer.step < step < max(states, default=0)
            and _copy_snapshot(step, relatives, folder, about)
        }
        stops = {*recipe.saved_steps(), recipe.steps} - copied | {*recipe.branch_steps()}
        for start, stop in pairwise([trainer.step, *sorted(s for s in stops if s > trainer.step)]):
            if end := max((step for step in states if start < step <= stop), default=0):
                self.jumps[start] = end, states[end]

    def jump(self, trainer: Trainer) -> bool:
        """Move the trainer on, if a stored state lies before the next step that it has to save."""
        if trainer.step not in self.jumps:
            return False
        end, path = self.jumps[trainer.step]
        try:
            state = load_tensors(path)
        except UNUSABLE:
            return False
        if len(state["losses"]) != end:  # that run is still going
            return False
        self.steps_skipped += end - trainer.step
        self.sources.add(path.parent)
        trainer.restore(state)
        return True

    def facts(self) -> dict[str, Any]:
        """For the job's record."""
        sources = sorted(f"train/{other.name}" for other in self.sources)
        continued = {"from": sources, "steps_reused": self.steps_skipped}
        return {"continued": continued} if sources else {}


def _states(relatives: Mapping[Path, int]) -> Iterator[tuple[int, Path]]:
    for other, shared in relatives.items():
        for path in [other / RESUME_STATE, *branch_paths(other)]:
            with suppress(*UNUSABLE):
                if (step := len(load_tensors(path)["losses"])) <= shared:
                    yield step, path


def _copy_snapshot(
    step: int, relatives: Mapping[Path, int], folder: Path, about: dict[str, Any]
) -> bool:
    for other in (other for other, shared in relatives.items() if step <= shared):
        try:
            header, weights = load_described(weights_path(other, step))
        except UNUSABLE:
            continue
        header["training"] |= about
        save_tensors(weights_path(folder, step), weights, header)
        return True
    return False
