"""Learning algorithms as chains of mov, aff, mul and div: transformers with set weights.

Tokens take turns, (0, x) and (y, 0). The weights w so far sit in each x token, which predicts with
them. The y token after it fetches them, learns from the example, and hands them on.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats
from dualicl.nn.operations import Operations
from dualicl.nn.set_weights import Layer, forward

#: States of this many numbers go through the layers at a time.
BATCH_VALUES = 200_000


class Learner(NamedTuple):
    operations: Operations
    #: Builds the layers anew each time: for long prompts they would not all fit in memory.
    layers: Callable[[], Iterator[Layer]]

    def embed(self, x: Floats, y: Floats) -> Floats:
        states, rows = self.operations.blank_states(len(x)), self.operations.rows
        states[:, 1::2, rows["x"].ravel()] = x
        states[:, 2::2, rows["y"].item()] = y[:, :-1]
        return states

    def predict(self, x: Floats, y: Floats) -> Floats:
        """(prompts, n) answers: entry k is from the k examples before it."""
        states = self.embed(x, y)
        batches = np.array_split(states, min(len(x), -(-states.size // BATCH_VALUES)))
        for layer in self.layers():
            batches = [forward([layer], batch) for batch in batches]
        return np.concatenate(batches)[:, 1::2, self.operations.rows["answer"].item()]


def _layout(d: int, k: int, scratch: int, **more: tuple[int, int]) -> Operations:
    vectors = dict.fromkeys(("x", "w", "step"), (d, 1))
    numbers = dict.fromkeys(("y", "answer", "error"), (1, 1))
    return Operations(2 * k + 1, scratch, vectors | numbers | more)


def _chain(
    do: Operations, k: int, memory: tuple[str, ...], learn: Callable[[int], Iterator[Layer]]
) -> Iterator[Layer]:
    """`learn` updates the rows named in `memory`, at a y token that has x and the error."""
    x, y, w, answer, error = (do.rows[name] for name in ("x", "y", "w", "answer", "error"))
    kept = np.concatenate([do.rows[name].ravel() for name in memory])
    for token in range(2, 2 * k + 1, 2):
        yield do.mul(token - 1, answer, w.T, x)
        yield do.mov(token, np.concatenate([kept, x.ravel(), answer.ravel()]), source=token - 1)
        yield do.aff(token, error, (1, answer), (-1, y))
        yield from learn(token)
        yield do.mov(token + 1, kept, source=token)
    yield do.mul(2 * k + 1, answer, w.T, x)


def gradient_learner(d: int, k: int, rate: float, penalty: float) -> Learner:
    """From w = 0, one step w - 2 rate (x (w·x - y) + penalty w) for each of k examples."""
    do = _layout(d, k, 2 * d)
    x, w, step, error = (do.rows[name] for name in ("x", "w", "step", "error"))

    def learn(token: int) -> Iterator[Layer]:
        yield do.mul(token, step, x, error)
        yield do.aff(token, w, (1 - 2 * rate * penalty, w), (-2 * rate, step))

    return Learner(do, lambda: _chain(do, k, ("w",), learn))


def ridge_learner(d: int, k: int, penalty: float) -> Learner:
    """Ridge regression, by Sherman and Morrison's update of (X'X + penalty I)⁻¹."""
    more = {"inverse": (d, d), "change": (d, d), "u": (d, 1), "gain": (d, 1), "spread": (1, 1)}
    do = _layout(d, k, d * d + d, **more)
    x, w, step, error = (do.rows[name] for name in ("x", "w", "step", "error"))
    inverse, change, u, gain, spread = (do.rows[name] for name in more)

    def learn(token: int) -> Iterator[Layer]:
        yield do.mul(token, u, inverse, x)
        yield do.mul(token, spread, x.T, u)
        yield do.aff(token, spread, (1, spread), bias=1)
        yield do.div(token, gain, u, spread)
        yield do.mul(token, change, gain, u.T)
        yield do.aff(token, inverse, (1, inverse), (-1, change))
        yield do.mul(token, step, gain, error)
        yield do.aff(token, w, (1, w), (-1, step))

    def layers() -> Iterator[Layer]:
        yield do.aff(1, inverse, bias=np.eye(d) / penalty)
        yield from _chain(do, k, ("w", "inverse"), learn)

    return Learner(do, layers)
