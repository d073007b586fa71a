"""The exact posterior of the smoothed HMM mixture, which reads a prompt as one document."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.core.prediction import Categorical, Prediction
from dualicl.core.records import Array, Floats
from dualicl.inference.base import ClassPosterior
from dualicl.worlds.base import DELIMITER
from dualicl.worlds.hmm_mixture import Concepts, HmmMixture


@dataclass
class Posterior(ClassPosterior):
    """A concept is a single task, so nothing shifts."""

    log_likelihood: Floats  # (concepts, prompts), of the k examples without the query


def offers(world: HmmMixture) -> tuple[type, ...]:
    return Categorical, Posterior


def check(world: HmmMixture) -> None:
    """Every such world is tractable."""


def predictor(world: HmmMixture, seed: int) -> Callable[[Sequences], Iterator[Prediction]]:
    return partial(_predict, world)


def _predict(world: HmmMixture, prompts: Sequences) -> Iterator[Prediction]:
    models, (count, _, inputs) = world.tables().smoothed(world.smoothing), prompts.x.shape
    # Labels without inputs are running text, which has no delimiters put in.
    ending = np.full((count, int(inputs > 0)), DELIMITER)
    belief = begin(models.start, count)
    for k in range(prompts.ks[-1] + 1):
        asked = read(models, belief, prompts.x[:, k])
        if k in prompts.ks:
            probabilities = next_token(models, asked, world.vocabulary)
            evidence = asked.log_likelihood
            yield Posterior(
                world.shares, evidence, probabilities, probabilities, belief.log_likelihood
            ).predictive()
        if k < prompts.ks[-1]:
            belief = read(models, asked, np.column_stack([prompts.y[:, k], ending]))


class Belief(NamedTuple):
    """What each model makes of the tokens so far."""

    next_state: Floats  # (concepts, texts, states)
    log_likelihood: Floats  # (concepts, texts)


def begin(start: Floats, texts: int) -> Belief:
    """`start` is (concepts, states)."""
    return Belief(start[:, None].repeat(texts, axis=1), np.zeros((len(start), texts)))


def read(models: Concepts, belief: Belief, tokens: Array) -> Belief:
    """The belief after (texts, n) more tokens, by the forward algorithm."""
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
