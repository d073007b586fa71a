"""From a `kind` to its class: ``kind: fixed_task`` is `FixedTask` in ``prompts/fixed_task.py``.

There is no registry, so adding a kind changes no other job's cache key.
"""

import importlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dualicl.core.spec import BadKeyError, Spec, suggest


@cache
def kinds(family: str) -> tuple[str, ...]:
    """The modules of a subpackage. What its kinds have in common is in base.py and shared/."""
    folder = Path(__file__).parent.parent / family
    return tuple(sorted({path.stem for path in folder.glob("[a-z]*.py")} - {"base"}))


def kind_class(family: str, kind: object) -> Any:
    if not isinstance(kind, str) or kind not in kinds(family):
        raise BadKeyError("kind", f"unknown kind {kind!r}; {suggest(kind, kinds(family))}")
    module = importlib.import_module(f"dualicl.{family}.{kind}")
    return getattr(module, kind.title().replace("_", ""))


def load(family: str, given: object, context: object = None) -> Any:
    """Validate ``{kind: ..., **parameters}``; a bare name stands for ``{kind: name}``."""
    if isinstance(given, Spec):
        if not any(
            base.__module__.startswith(f"dualicl.{family}.") for base in type(given).__mro__
        ):
            raise ValueError(f"expected a kind of {family}, got a {type(given).__name__}")
        return given
    if isinstance(given, str):
        given = {"kind": given}
    if not isinstance(given, Mapping):
        raise ValueError(f"expected keys and values with a 'kind', got {given!r}")
    if "kind" not in given:
        raise BadKeyError("kind", f"missing; choose from: {', '.join(kinds(family))}")
    return kind_class(family, given["kind"]).model_validate(given, context=context)
