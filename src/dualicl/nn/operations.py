"""Akyürek et al.'s mov, aff, mul and div, each as the weights of one transformer layer.

An operation overwrites some rows of one token and leaves all other data as they were. Beside the
data, a state has these rows:

- One-hot positions, by which a head picks a single token. Token 0 is blank, and the tokens that an
  operation does not concern attend to it.
- Scratch, into which attention reads the MLP's operands. The next layer clears it.
- Two anchors, at plus and minus a huge number. They fix LayerNorm's divisor and so make it linear.
- A zero, from which the MLP learns what mean LayerNorm took off.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualicl.core.records import Floats
from dualicl.nn.set_weights import Head, Layer

#: Row numbers, in the shape of the vector or matrix that they hold.
Rows = NDArray[np.intp]

#: The gap between attention scores. exp(-1000) is 0 in float64, so attention is exactly hard.
SHARPNESS = 1000.0
#: Data of size s change LayerNorm's divisor by a share (s / ANCHOR)².
ANCHOR = 1e12
#: mul shrinks its operands by this. It balances the error of GELU's series, which goes with its
#: square, against rounding, which goes with its inverse.
SMALL = 3e-6


class Operations:
    """Lays out the rows for `tokens` tokens, counted from 1, and builds layers over them."""

    def __init__(self, tokens: int, scratch: int, data: Mapping[str, tuple[int, ...]]) -> None:
        self.size = 0
        self.rows = {name: self._take(*shape) for name, shape in data.items()}
        self.positions, self.scratch = self._take(tokens + 1), self._take(scratch)
        self.anchors, self.zero = self._take(2), self._take(1)

    def _take(self, *shape: int) -> Rows:
        first, self.size = self.size, self.size + math.prod(shape)
        return np.arange(first, self.size).reshape(shape)

    def blank_states(self, prompts: int) -> Floats:
        """(prompts, 1 + tokens, rows) states that hold their positions and no data yet."""
        return np.tile(self._reading(self.positions), (prompts, 1, 1))

    def mov(self, token: int, rows: Rows, *, source: int) -> Layer:
        """Copy `rows` from the earlier token `source` to `token`."""
        if not 1 <= source < token:
            raise ValueError(f"causal attention cannot move from token {source} to token {token}")
        copy = self._copying(rows, rows)
        return self._layer(self._reads(token, source, copy), self._reads(token, token, -copy))

    def aff(self, token: int, out: Rows, *terms: tuple[float, Rows], bias: ArrayLike = 0) -> Layer:
        """out = the sum of factor × rows over `terms`, plus `bias`. `out` may be among them."""
        update = -self._copying(out, out)
        for factor, rows in terms:
            update += factor * self._copying(rows, out)
        update[out, self.positions[token]] += bias
        return self._layer(self._reads(token, token, update))

    def mul(self, token: int, out: Rows, left: Rows, right: Rows) -> Layer:
        """out = left @ right, for matrices.

        GELU(z) = z/2 + z²/√(2π) + O(z⁴), so √(π/2) (GELU(a + b) - GELU(a) - GELU(b)) is near ab.
        """
        operands = np.concatenate([left.ravel(), right.ravel()])
        update, held = self._fetching(operands, out)
        i, j, inner = np.indices((*out.shape, len(right))).reshape(3, -1)
        a = self._through_norm(held[: left.size].reshape(left.shape)[i, inner])
        b = self._through_norm(held[left.size :].reshape(right.shape)[inner, j])
        write = self._reading(out[i, j]).T * math.sqrt(math.pi / 2) / SMALL**2
        mlp = SMALL * np.vstack([a + b, a, b]), np.hstack([write, -write, -write])
        return self._layer(self._reads(token, token, update), mlp=mlp)

    def div(self, token: int, out: Rows, top: Rows, bottom: Rows) -> Layer:
        """out = top / |bottom|, for one row `bottom`.

        The anchors are scaled by `bottom`, so LayerNorm divides; GELU(z) - GELU(-z) is exactly z.
        """
        update, held = self._fetching(top.ravel(), out)
        update[self.anchors, bottom.item()] += ANCHOR, -ANCHOR
        update[self.anchors, self.positions[token]] -= ANCHOR, -ANCHOR
        read, write = self._through_norm(held), self._reading(out).T
        mlp = np.vstack([read, -read]), np.hstack([write, -write])
        return self._layer(self._reads(token, token, update), mlp=mlp)

    def _reading(self, rows: Rows) -> Floats:
        return (rows.reshape(-1, 1) == np.arange(self.size)).astype(np.float64)

    def _copying(self, source: Rows, target: Rows) -> Floats:
        return self._reading(target).T @ self._reading(source)

    def _fetching(self, operands: Rows, out: Rows) -> tuple[Floats, Rows]:
        """An update that puts `operands` into scratch and clears `out`; and their rows there."""
        held = self.scratch[: len(operands)]
        return self._copying(operands, held) - self._copying(out, out), held

    def _through_norm(self, rows: Rows) -> Floats:
        """The map that recovers `rows` from LayerNorm's output."""
        divisor = ANCHOR * math.sqrt(2 / self.size)
        return divisor * (self._reading(rows) - self._reading(self.zero))

    def _head(self, attended: Rows, update: Floats) -> Head:
        """Token i adds `update` times the state of token ``attended[i]``."""
        key = self._reading(self.positions)
        query = np.eye(len(key))[attended].T @ key * SHARPNESS * math.sqrt(len(key))
        written = np.flatnonzero(update.any(axis=1))
        return Head(query, key, update[written], self._reading(written).T)

    def _reads(self, token: int, source: int, update: Floats) -> Head:
        attended = np.zeros_like(self.positions)
        attended[token] = source
        return self._head(attended, update)

    def _layer(self, *heads: Head, mlp: tuple[Floats, Floats] | None = None) -> Layer:
        """Adds the head by which every token clears its scratch and sets its anchors."""
        working = np.concatenate([self.scratch, self.anchors])
        reset = -self._copying(working, working)
        reset[np.ix_(self.anchors, self.positions)] = [[ANCHOR], [-ANCHOR]]
        up, down = mlp or (np.zeros((0, self.size)), np.zeros((self.size, 0)))
        return Layer((self._head(np.arange(len(self.positions)), reset), *heads), up, down)
