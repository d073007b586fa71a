"""The posterior mean of dense linear functions: ridge, or without noise, least squares."""

from collections.abc import Callable, Iterator
from functools import partial

from dualicl.core.blocks import Sequences
from dualicl.core.prediction import Prediction
from dualicl.inference.shared.least_squares import predict_least_squares
from dualicl.worlds.linear_functions import LinearFunctions


def check(world: LinearFunctions) -> None:
    if not world.has_posterior:
        raise ValueError("no posterior is implemented for sparse linear functions; try lasso")


def predictor(world: LinearFunctions, seed: int) -> Callable[[Sequences], Iterator[Prediction]]:
    return partial(predict_least_squares, penalty=(world.sigma_y / world.sigma_w) ** 2)
