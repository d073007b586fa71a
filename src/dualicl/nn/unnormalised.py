"""Attention without a softmax, in float64, and the two ways in which it is gradient descent."""

from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats


def linear_attention(values: Floats, keys: Floats, queries: Floats) -> Floats:
    """Σ value × (key·query) for each query. All three are (..., tokens, size)."""
    return (queries @ keys.mT) @ values


def dual_layer(start: Floats, inputs: Floats, signals: Floats, queries: Floats) -> Floats:
    """The outputs of a linear layer after gradient descent, without forming its weights.

    It began as the (outputs, inputs) matrix `start`. Each of its training `inputs` came with an
    error signal: minus the rate times the loss's gradient in the layer's output.
    """
    return queries @ start.T + linear_attention(signals, inputs, queries)


class SelfAttention(NamedTuple):
    """A residual layer in which every token but the last, the query, is a key."""

    query: Floats
    key: Floats
    value: Floats
    output: Floats

    def __call__(self, tokens: Floats) -> Floats:
        context = tokens[..., :-1, :]
        mixed = linear_attention(
            context @ self.value.T, context @ self.key.T, tokens @ self.query.T
        )
        return tokens + mixed @ self.output.T


def descending_layer(start: Floats, size: float) -> SelfAttention:
    """von Oswald et al.'s weights: each token (x, y) becomes (x, y - Δw·x), for a step Δw."""
    d = len(start)
    keep_x = np.diag([*np.ones(d), 0.0])
    error = np.zeros((d + 1, d + 1))
    error[d] = [*start, -1.0]
    return SelfAttention(keep_x, keep_x, error, size * np.eye(d + 1))
