"""Worlds, prompts and experiments that are written as in a study, but in Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dualicl.core.context import Context, Scale
from dualicl.core.errors import Unavailable
from dualicl.core.loader import load
from dualicl.core.spec import Spec
from dualicl.figures.shared.options import Style
from dualicl.plan.experiment import Experiment, read_experiment
from dualicl.plan.messages import within
from dualicl.plan.study import Settings
from dualicl.prompts.base import PromptSource
from dualicl.results.selection import one_or_many
from dualicl.usercode.code import LiveCode
from dualicl.worlds.base import World

#: A kind's name, or its keys as a study writes them.
Written = str | Mapping[str, Any]
#: Of metrics or of bounds.
Entries = Written | Callable[..., Any] | Sequence[Written | Callable[..., Any]]


def valid_seed(seed: int) -> int:
    with within():
        return Settings(seed=seed).seed


def _with_kind(given: Any, kind: str) -> Any:
    return {"kind": kind, **given} if isinstance(given, Mapping) else given


def as_world(given: World | Written, key: str = "world", scale: Scale = "laptop") -> World:
    """As in a world file, `kind` defaults to linear_mixture."""
    if isinstance(given, type):
        given = {"kind": "python", "target": given}
    with within(key):
        try:
            return load("worlds", _with_kind(given, "linear_mixture"), Context(scale))
        except Unavailable as reason:
            raise ValueError(str(reason)) from None


def of_numbers(world: World) -> World:
    if world.modality != "numbers":
        raise ValueError("a world of text runs in a study, which keeps the model's replies")
    return world


def as_entries(given: Entries) -> list[Any]:
    """A bare function is of the kind python. A dictionary of functions gives them names."""
    if isinstance(given, Mapping) and all(map(callable, given.values())):
        return [{"kind": "python", "target": LiveCode.of(f, str(n))} for n, f in given.items()]
    return [{"kind": "python", "target": e} if callable(e) else e for e in one_or_many(given)]


def as_experiment(world: World, prompts: PromptSource | Written, **keys: Any) -> Experiment:
    """`keys` are an experiment's. The prompts' `kind` defaults to prior."""
    if isinstance(prompts, PromptSource):  # its keys are checked against the world
        names = type(prompts).model_fields.keys() - ({"count"} - prompts.model_fields_set)
        prompts = {name: getattr(prompts, name) for name in names}
    given = {"world": of_numbers(world), "prompts": _with_kind(prompts, "prior"), **keys}
    with within():
        return read_experiment("notebook", given | {"diagnosis": False}, Context(), Style())


def is_written(given: object) -> bool:
    return isinstance(given, str | Mapping | Spec)
