"""Combines the scores of models that differ only in their seed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, variance
from typing import Any

Row = dict[str, Any]


def pool_seeds(rows: Iterable[Row], keys: Sequence[str]) -> list[Row]:
    """One row for each value of `keys`, holding the mean over seeds and their range.

    The seeds share their prompts, so averaging them does not shrink the prompts' error: the
    standard error adds it, whole, to the error from the spread between seeds.
    """
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return [_pool(group) for group in groups.values()]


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
