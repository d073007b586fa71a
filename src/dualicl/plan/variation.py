"""One written experiment becomes many: values by scale, overrides and sweeps."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from dualicl.core.context import SCALES, Scale, for_scale
from dualicl.core.spec import BadKeyError, suggest
from dualicl.plan.messages import within
from dualicl.results.selection import Label, as_text, canonical

MAX_SWEEP_POINTS = 500
SWEEPABLE = ("world", "prompts", "predictors")
#: Under these the keys are the user's own names, which may well be `paper`.
NAMED_ENTRIES = ("experiments", "predictors", "figures", "claims", "tables", "numbers")
#: A key within these can be set although the study does not have them.
OPTIONAL_ENTRIES = ("style", "labels", "colours", "colors", "report")


def at_scale(value: Any, scale: Scale, named: bool = False) -> Any:
    """Resolve each ``{smoke: a, laptop: b, paper: c}``.

    A scale that is not listed takes `laptop`'s value or, failing that, the key's default.
    """
    if isinstance(value, list):
        return [at_scale(item, scale) for item in value]
    if not isinstance(value, dict):
        return value
    resolved = {}
    for key, item in value.items():
        holds_names = not named and key in NAMED_ENTRIES
        if not holds_names and isinstance(item, dict) and item and item.keys() <= set(SCALES):
            if scale not in item and "laptop" not in item:
                continue
            item = for_scale(item, scale)
            if named and item is None:  # {smoke: null, laptop: ...} leaves the entry out
                continue
        resolved[key] = at_scale(item, scale, holds_names)
    return resolved


def with_value(data: Any, path: list[str], value: Any) -> Any:
    """A copy of `data` with `value` at `path`. Positions in a list are counted from 1."""
    if not path:
        return value
    key, *rest = path
    if isinstance(data, list):
        if not (key.isdecimal() and 1 <= int(key) <= len(data)):
            raise ValueError(f"'{key}' is no position in a list of {len(data)}; count from 1")
        position = int(key) - 1
        return [*data[:position], with_value(data[position], rest, value), *data[position + 1 :]]
    if isinstance(data, str) and data.isidentifier():
        data = {"kind": data}
    if not isinstance(data, dict):
        raise ValueError(f"cannot set '{key}' inside the single value {data!r}")
    if rest and key not in (*data, *OPTIONAL_ENTRIES):
        raise ValueError(f"there is no '{key}' to change; {suggest(key, data)}")
    return {**data, key: with_value(data.get(key, {}), rest, value)}


def sweep_size(experiment: object) -> int:
    """How many points an experiment that is not yet validated has."""
    sweep = experiment.get("sweep") if isinstance(experiment, dict) else None
    return math.prod(map(len, _axes(sweep).values())) if isinstance(sweep, dict) else 1


def sweep_points(
    experiment: dict[str, Any], sweep: dict[str, Any]
) -> Iterator[tuple[dict[str, Label], dict[str, Any]]]:
    """Each combination of the swept values: its labels, and the experiment with them set."""
    axes = _axes(sweep)
    for combination in product(*(axis.items() for axis in axes.values())):
        varied = experiment
        for key, (_, value) in zip(axes, combination, strict=True):
            with within("sweep", key):
                varied = with_value(varied, key.split("."), value)
        yield {key: label for key, (label, _) in zip(axes, combination, strict=True)}, varied


def _axes(sweep: dict[str, Any]) -> dict[str, dict[Label, Any]]:
    axes = {}
    for key in sorted(sweep):
        with within("sweep", key):
            axes[key] = _axis(key, sweep[key])
    size = math.prod(len(axis) for axis in axes.values())
    if size > MAX_SWEEP_POINTS:
        raise BadKeyError(
            "sweep", f"{size:,} combinations are past the limit of {MAX_SWEEP_POINTS}"
        )
    return axes


def _axis(key: str, values: object) -> dict[Label, Any]:
    """Label -> value. Two spellings of one number are one point; a column has one type."""
    root = key.partition(".")[0]
    if root not in SWEEPABLE:
        raise ValueError(f"a swept key starts with world, prompts or predictors, not '{root}'")
    if not isinstance(values, list) or not values:
        raise ValueError(f"expected a list of values, got {values!r}")
    labels = [canonical(value) for value in values]
    types = {type(label) for label in labels}
    if types == {int, float}:
        labels = [float(label) for label in labels]
    elif types not in ({int}, {float}, {str}, {bool}):
        labels = [as_text(label) for label in labels]
    return dict(zip(labels, values, strict=True))
