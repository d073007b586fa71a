"""The transformer layer of Akyürek et al., in float64, for weights that are set and not trained.

A layer is ``h + a + down GELU(up LayerNorm(h + a))``, where `a` is causal softmax attention.
States are (prompts, tokens, rows).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats

LAYER_NORM_EPSILON = 1e-5


class Head(NamedTuple):
    query: Floats  # (key size, rows)
    key: Floats  # (key size, rows)
    value: Floats  # (value size, rows)
    output: Floats  # (rows, value size)


class Layer(NamedTuple):
    heads: tuple[Head, ...]
    up: Floats  # (hidden units, rows)
    down: Floats  # (rows, hidden units)


def attend(head: Head, states: Floats) -> Floats:
    from scipy.special import softmax

    scores = (states @ head.query.T) @ (states @ head.key.T).mT / np.sqrt(len(head.key))
    weights = softmax(np.where(np.tri(states.shape[1], dtype=bool), scores, -np.inf), axis=-1)
    return weights @ (states @ head.value.T) @ head.output.T


def layer_norm(states: Floats) -> Floats:
    centred = states - states.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + LAYER_NORM_EPSILON)


def gelu(values: Floats) -> Floats:
    from scipy.special import ndtr

    return values * ndtr(values)


def forward(layers: Iterable[Layer], states: Floats) -> Floats:
    for layer in layers:
        states = states + sum(attend(head, states) for head in layer.heads)
        states = states + gelu(layer_norm(states) @ layer.up.T) @ layer.down.T
    return states
