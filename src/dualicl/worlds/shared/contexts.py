"""A Markov chain's context: its last `order` symbols, read as a number, oldest first."""

import numpy as np

from dualicl.core.records import Array, Floats

#: Of contexts times symbols, in one chain's table.
MAX_CELLS = 16_384


def check_table_size(symbols: int, order: int) -> None:
    if order >= MAX_CELLS.bit_length() or symbols ** (order + 1) > MAX_CELLS:
        raise ValueError(
            f"a table of {symbols}^{order} contexts by {symbols} symbols is past the limit of "
            f"{MAX_CELLS:,} entries"
        )


def order_of(contexts: int, symbols: int) -> int | None:
    """None if no order has that many contexts."""
    return next((r for r in range(contexts.bit_length() + 1) if symbols**r == contexts), None)


def next_context(context: Array, symbol: Array, contexts: int, symbols: int) -> Array:
    return (context * symbols + symbol) % contexts


def context_at(y: Array, k: int, contexts: int, symbols: int) -> Array:
    """(prompts,): after k symbols. A sequence starts as if after zeros."""
    context = np.zeros(len(y), np.int64)
    for symbol in y[:, max(0, k - contexts.bit_length()) : k].T:
        context = next_context(context, symbol, contexts, symbols)
    return context


def pick(shares: Floats, spot: Floats) -> Array:
    """A symbol for each row, in proportion to its `shares`, from a uniform `spot`."""
    edges = shares.cumsum(axis=1)
    return (edges > (spot * edges[:, -1])[:, None]).argmax(axis=1)


class Tally:
    """For a block of sequences: the current context, and how often each symbol has followed it."""

    def __init__(self, prompts: int, contexts: int, symbols: int) -> None:
        self._table = np.zeros((prompts, contexts, symbols), np.int32)
        self._prompts = np.arange(prompts)
        self.context = np.zeros(prompts, np.int64)

    @property
    def counts(self) -> Array:
        """(prompts, symbols)."""
        return self._table[self._prompts, self.context]

    def read(self, symbol: Array) -> None:
        self._table[self._prompts, self.context, symbol] += 1
        self.context = next_context(self.context, symbol, *self._table.shape[1:])
