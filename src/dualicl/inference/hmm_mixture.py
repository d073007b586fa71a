"""The exact posterior of the smoothed HMM mixture, which reads a prompt as one document."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import Categorical, Prediction
from dualicl.core.records import Floats
from dualicl.inference.base import MixturePosterior
from dualicl.inference.shared.forward import begin, next_token, read
from dualicl.worlds.base import DELIMITER
from dualicl.worlds.hmm_mixture import HmmMixture


@dataclass
class Posterior(MixturePosterior):
    weights: Floats  # (concepts, prompts), given the query too
    log_likelihood: Floats  # (concepts, prompts), of the k examples alone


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
            weights = np.exp(asked.log_likelihood - asked.log_likelihood.max(axis=0))
            weights /= weights.sum(axis=0)
            law = np.einsum("cp,cpv->vp", weights, next_token(models, asked, world.vocabulary))
            with np.errstate(divide="ignore"):  # a token that no state emits
                logs = np.log(law)
            yield Categorical(logs, Posterior(weights, belief.log_likelihood))
        if k < prompts.ks[-1]:
            belief = read(models, asked, np.column_stack([prompts.y[:, k], ending]))
