"""Reads what a user's code returns: arrays, and distributions of real labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dualicl.core.records import Array
from dualicl.usercode.code import UserCodeError

FORMS = (
    "(mean, variance), each (prompts, n), or (weights, means, variances), each "
    "(prompts, n, components)"
)
MAX_COMPONENTS = 4096


def returned_array(given: Any, what: str) -> Array:
    """`given` as an array of numbers, with its mask; `what` begins the message if it is none."""
    if hasattr(given, "detach"):  # a torch tensor, perhaps on a GPU or in bfloat16
        given = given.detach().cpu().double()
    try:
        array = np.ma.array(given if isinstance(given, list | tuple) else np.asanyarray(given))
    except (ValueError, TypeError, RuntimeError):
        array = np.ma.array(None)
    if array.dtype.kind not in "fiub":
        found = f"an array of {given.dtype}" if hasattr(given, "dtype") else type(given).__name__
        raise UserCodeError(f"{what} must be an array of real numbers, not {found}")
    return array


def returned_parts(name: str, returned: object) -> Sequence[Any]:
    if not isinstance(returned, tuple) or len(returned) not in (2, 3):
        found = (
            f"{len(returned)} values" if isinstance(returned, tuple) else type(returned).__name__
        )
        raise UserCodeError(f"{name} must return a tuple: {FORMS}; it returned {found}")
    return returned


def as_mixture(name: str, parts: Sequence[Any], labels: tuple[int, ...]) -> Sequence[Any]:
    """Arrays or tensors as weights, means and variances, where the labels have this shape."""
    shapes = [tuple(part.shape) for part in parts]
    if (
        len(set(shapes)) > 1
        or shapes[0][:2] != labels
        or len(shapes[0]) != len(parts)
        or 0 in shapes[0]
    ):
        found = " and ".join(map(str, shapes))
        raise UserCodeError(
            f"{name} returned shapes {found} for {labels} labels; it must give {FORMS}"
        )
    if len(parts) == 2:
        mean, variance = (part[..., None] for part in parts)
        return [mean**0, mean, variance]
    if shapes[0][2] > MAX_COMPONENTS:
        raise UserCodeError(f"{name} returned more than the limit of {MAX_COMPONENTS:,} components")
    return parts


def check_mixture(name: str, weights: Any, variances: Any, ks: Sequence[int]) -> None:
    """Each is (prompts, ks, components)."""
    if (variances <= 0).any():
        position = (variances <= 0).any(0).any(-1).tolist().index(True)
        raise UserCodeError(
            f"{name} returned the variance {float(variances[:, position].min()):g} at k = "
            f"{ks[position]}; a variance must be positive"
        )
    if (weights < 0).any() or (abs(weights.sum(-1) - 1) > 1e-3).any():
        raise UserCodeError(f"{name} must return weights that are not negative and sum to 1")
