"""Rows that combine other rows: means over seeds, and ratios of means."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, variance
from typing import Any

from dualicl.core.records import Row


def pool_seeds(rows: Iterable[Row], keys: Sequence[str]) -> list[Row]:
    """One row for each value of `keys`, holding the mean over seeds and their range.

    The seeds share their prompts, so averaging them does not shrink the prompts' error: the
    standard error adds it, whole, to the error from the spread between seeds.
    """
    return [_pool(group) for group in _grouped(rows, keys)]


def _grouped(rows: Iterable[Row], keys: Sequence[str]) -> Iterable[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(key) for key in keys)].append(row)
    return groups.values()


def _pool(group: list[Row]) -> Row:
    if len(group) == 1:
        return group[0]
    values = [row["value"] for row in group]
    from_prompts = fmean(row["stderr"] ** 2 for row in group)
    return group[0] | {
        "value": fmean(values),
        "stderr": math.sqrt(from_prompts + variance(values) / len(values)),
        "sd": math.sqrt(fmean(row["sd"] ** 2 for row in group)),
        "seed_min": min(values),
        "seed_max": max(values),
    }


def average_over_k(rows: Iterable[Row], keys: Sequence[str]) -> list[Row]:
    """One row for each value of `keys`. All k share their prompts, so the error does not shrink."""
    return [
        group[0]
        | dict.fromkeys(("k", "sd", "seed_min", "seed_max"))
        | {name: fmean(row.get(name) or 0 for row in group) for name in ("value", "stderr")}
        for group in _grouped(rows, keys)
    ]


def retrieval_shares(rows: Iterable[Row], keys: Sequence[str]) -> list[Row]:
    """Re-weighting's share of the two mechanisms' effects, for each value of `keys`.

    The standard error is the delta method's at the least favourable correlation.
    """
    effects: dict[tuple[Any, ...], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        if row["metric"] in ("reweighting_effect", "shifting_effect"):
            effects[tuple(row[key] for key in keys)][row["metric"]] = row
    shares = []
    for pair in effects.values():
        a, b = pair["reweighting_effect"], pair["shifting_effect"]
        if (total := a["value"] + b["value"]) > 1e-20:  # below that, both are rounding
            error = (a["stderr"] * b["value"] + b["stderr"] * a["value"]) / total**2
            share = {"value": a["value"] / total, "stderr": error, "sd": None}
            shares.append(a | share | {"metric": "retrieval_share"})
    return shares
