"""The posterior of a Markov mixture, for symbols that a user brings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualicl.api.arrays import joint_shape, symbol_array
from dualicl.core.blocks import Sequences
from dualicl.core.records import Floats
from dualicl.inference import markov_mixture
from dualicl.worlds.markov_mixture import MarkovMixture

CHUNK_VALUES = 2_000_000


class ChainPosterior(NamedTuple):
    prediction: Floats  # (..., symbols): the probabilities of the next one
    weights: Floats  # (..., M)

    def log_density(self, y: ArrayLike) -> Floats:
        """The log-probability that the next symbol is `y`."""
        *batch, symbols = self.prediction.shape
        y = symbol_array(y, symbols)
        shape = joint_shape(y, tuple(batch))
        given = np.broadcast_to(self.prediction, (*shape, symbols))
        chosen = np.broadcast_to(y, shape)[..., None]
        return np.log(np.take_along_axis(given, chosen, axis=-1)[..., 0])


def chain_posterior(world: MarkovMixture, symbols: ArrayLike) -> ChainPosterior:
    y = symbol_array(symbols, world.symbols)
    if not y.ndim:
        raise ValueError("the symbols must have shape (..., k), not ()")
    *batch, k = y.shape
    y, predict = y.reshape(int(np.prod(batch)), k), markov_mixture.predictor(world, 0)
    outputs = np.empty((len(y), world.symbols)), np.empty((len(y), world.groups))
    size = max(1, CHUNK_VALUES // (world.symbols * (world.contexts + world.groups)))
    for start in range(0, len(y), size):
        chunk = slice(start, start + size)
        (answer,) = predict(Sequences((k,), None, y[chunk]))
        outputs[0][chunk], outputs[1][chunk] = answer.mean.T, answer.posterior.weights.T
    return ChainPosterior(*(output.reshape(*batch, output.shape[1]) for output in outputs))
