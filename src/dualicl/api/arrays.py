"""Checks the arrays that a user hands to the API."""

import numpy as np
from numpy.typing import ArrayLike

from dualicl.core.records import Array, Floats


def real_array(name: str, given: ArrayLike, may_end_empty: bool = False) -> Floats:
    """With `may_end_empty`, a last column that is all NaN is dropped."""
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked entries")
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if may_end_empty and array.ndim == 2 and np.isnan(array[:, -1:]).all():
        array = array[:, :-1]
    if not (np.abs(array) < np.float64(1e100)).all():
        raise ValueError(f"{name} holds NaN, an infinite value or one too large to square")
    return array.astype(np.float64, copy=False)


def joint_shape(y: Array, prompts: tuple[int, ...]) -> tuple[int, ...]:
    if y.size > 1 and y.shape == (*prompts, 1):
        raise ValueError(f"y has shape {y.shape}; for a label per prompt it must be {prompts}")
    try:
        return np.broadcast_shapes(y.shape, prompts)
    except ValueError:
        raise ValueError(f"y has shape {y.shape}, which does not fit {prompts} prompts") from None


def symbol_array(given: ArrayLike, symbols: int) -> Array:
    y = real_array("y", given)
    if not np.isin(y, range(symbols)).all():
        raise ValueError(f"y must hold this world's symbols, the whole numbers 0 to {symbols - 1}")
    return y.astype(np.int64)
