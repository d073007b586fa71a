"""The forward algorithm, for several hidden Markov models and many texts at once."""

from typing import NamedTuple

import numpy as np

from dualicl.core.errors import JobError
from dualicl.core.records import Array, Floats
from dualicl.worlds.hmm_mixture import Concepts


class Belief(NamedTuple):
    """What each model makes of the tokens so far."""

    next_state: Floats  # (concepts, texts, states)
    log_likelihood: Floats  # (concepts, texts)


def begin(start: Floats, texts: int) -> Belief:
    """`start` is (concepts, states), or (concepts, texts, states)."""
    states = start if start.ndim == 3 else start[:, None].repeat(texts, axis=1)
    return Belief(states, np.zeros(states.shape[:2]))


def read(models: Concepts, belief: Belief, tokens: Array) -> Belief:
    """The belief after (texts, n) more tokens."""
    states, log_likelihood = belief
    for column in tokens.T:
        states = states * (models.emitted == column[:, None])
        mass = states.sum(axis=-1)
        if not mass.all():
            raise JobError("a prompt has a token that the assumed hmm_mixture cannot emit there")
        states = (states / mass[..., None]) @ models.transition
        log_likelihood = log_likelihood + np.log(mass)
    return Belief(states, log_likelihood)


def next_token(models: Concepts, belief: Belief, vocabulary: int) -> Floats:
    """(concepts, texts, vocabulary) probabilities."""
    return belief.next_state @ np.eye(vocabulary)[models.emitted]
