"""The exact posterior of the smoothed HMM mixture, which reads a prompt as one document."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import Categorical, Prediction
from dualicl.core.records import Floats
from dualicl.inference.base import ClassPosterior
from dualicl.inference.shared.forward import begin, next_token, read
from dualicl.worlds.base import DELIMITER
from dualicl.worlds.hmm_mixture import HmmMixture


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
