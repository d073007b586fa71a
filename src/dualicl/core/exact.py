"""Arrays of decimal numbers, for the few prompts whose answer float64 would round away.

NumPy's operators work on them as on floats, at the precision of the enclosing `digits`.
"""

import decimal
import math
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualicl.core.records import Array, Floats

Decimals = NDArray[np.object_]
Indices = NDArray[np.int64]
#: Digits of float64, and as many again for what an estimate of rounding overlooks.
SPARE_DIGITS = 32
#: Serves where the estimate overflows.
MAX_DIGITS = 1500
EXAMPLES_AT_A_TIME = 1024

_to_decimal = np.frompyfunc(decimal.Decimal, 1, 1)


def decimals(values: ArrayLike) -> Array:
    """Every float is a decimal fraction, so nothing is rounded."""
    return _to_decimal(values)


def digits(count: int) -> AbstractContextManager[object]:
    return decimal.localcontext(decimal.Context(prec=count))


def digits_for(loss: float) -> int:
    """Enough for a computation that magnifies its rounding `loss` times."""
    return SPARE_DIGITS + math.ceil(math.log10(max(loss, 1))) if loss < math.inf else MAX_DIGITS


class ExactSums:
    """Unrounded sums over the first examples of prompts. Each goes on from where it last stopped.

    ``examples(prompt, span)`` gives some (examples, d) inputs and their labels.
    """

    def __init__(self, examples: Callable[[int, slice], tuple[Floats, Floats]]) -> None:
        self.examples = examples
        self.reached: dict[int, tuple[int, Decimals]] = {}

    def __call__(self, prompts: Indices, counts: Indices | int) -> Decimals:
        """(d + 2, d + 1, prompts): Σ (x, y, 1)(x, y)'."""
        pairs = zip(prompts.tolist(), np.broadcast_to(counts, len(prompts)).tolist(), strict=True)
        with digits(decimal.MAX_PREC):
            return np.stack([self._advance(prompt, count) for prompt, count in pairs], axis=-1)

    def forget_all_but(self, prompt: int) -> None:
        self.reached = {prompt: self.reached[prompt]} if prompt in self.reached else {}

    def _advance(self, prompt: int, count: int) -> Decimals:
        if prompt not in self.reached or self.reached[prompt][0] > count:
            d = self.examples(prompt, slice(0))[0].shape[1]
            self.reached[prompt] = 0, np.full((d + 2, d + 1), decimal.Decimal())
        seen, sums = self.reached[prompt]
        for start in range(seen, count, EXAMPLES_AT_A_TIME):
            x, y = self.examples(prompt, slice(start, min(start + EXAMPLES_AT_A_TIME, count)))
            rows = np.ones((len(x), x.shape[1] + 2), dtype=object)
            rows[:, :-2], rows[:, -2] = decimals(x), decimals(y)
            sums = sums + rows.T @ rows[:, :-1]
        self.reached[prompt] = count, sums
        return sums
