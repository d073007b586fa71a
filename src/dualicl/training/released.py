"""The schedule of release 0.1, whose trainings did not write theirs down.

It is a fact about stored models: it must not follow later changes to `recipe.py`.
"""

import math
from collections.abc import Mapping

from dualicl.training.curriculum import Ramp
from dualicl.training.recipe import StepPlan, Training

#: How the fingerprints began of the only modules that knew the step.
MODULES = {
    "dualicl.stages.train": "46ec5fb518360157",
    "dualicl.training.batches": "e6ad4a73a58d8b7e",
    "dualicl.training.curriculum": "4b1e0b17a203a618",
    "dualicl.training.long_run": "9d65dfd7e6f736b8",
    "dualicl.training.recipe": "3bb55c2682b53e48",
    "dualicl.training.schedules": "a971b94848d21e18",
    "dualicl.training.trainer": "5155722e35a6e8d8",
}


def is_release(code: Mapping[str, str]) -> bool:
    """Whether a job with these fingerprints followed `released_plan`."""
    return all(code.get(module, "").startswith(start) for module, start in MODULES.items())


def released_plan(recipe: Training, d: int, step: int) -> StepPlan:
    sequences = recipe.batch_size
    if recipe.recipe != "paper":
        sequences = max(1, sequences * (2 + 7 * step // recipe.steps) // 8)
    ramps = recipe.curriculum
    points = _ramp(ramps.points if ramps else None, step, recipe.context)
    dimensions = _ramp(ramps.dimensions if ramps else None, step, d)
    return StepPlan(recipe.lr * _rate(recipe, step), sequences, points, dimensions, step)


def _ramp(ramp: Ramp | None, step: int, full: int) -> int:
    return min(full, ramp.start + ramp.by * (step // ramp.every)) if ramp else full


def _rate(recipe: Training, step: int) -> float:
    steps, peak = recipe.steps, max(1, round(recipe.warmup * recipe.steps))
    if not recipe.schedule:
        own = min((step + 1) / (0.02 * steps), 1 - step / steps)
        return 1.0 if recipe.recipe == "paper" else own
    if step < peak:
        return (step + 1) / peak
    decayed = (step + 1 - peak) / (steps + 1 - peak)
    match recipe.schedule:
        case "linear":
            return 1 - decayed
        case "cosine":
            return (1 + math.cos(math.pi * decayed)) / 2
        case "inverse_sqrt":
            return math.sqrt(peak / (step + 1))
    return 1.0
