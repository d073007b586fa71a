"""The posterior of linear functions. For dense ones, its mean is ridge or least squares."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.gaussian_mixture import Components, GaussianMixture
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Floats
from dualicl.inference.shared import sparse_posterior
from dualicl.inference.shared.least_squares import least_squares_prediction
from dualicl.worlds.linear_functions import MAX_SUPPORT_VALUES, LinearFunctions


def check(world: LinearFunctions) -> None:
    if not world.has_posterior:
        raise ValueError(
            f"no posterior is computed for {world.sparsity} of {world.d} coordinates: the supports "
            f"× (sparsity + 1)² are past the limit of {MAX_SUPPORT_VALUES:,}; try lasso"
        )


def offers(world: LinearFunctions) -> tuple[type, ...]:
    """Without noise a label has no density, once the examples fix w."""
    return (GaussianMixture,) if world.sigma_y else ()


def predictor(world: LinearFunctions, seed: int) -> Callable[[Sequences], Iterator[Prediction]]:
    return partial(sparse_posterior.predict if world.is_sparse else _predict, world)


def _predict(world: LinearFunctions, prompts: Sequences) -> Iterator[Prediction]:
    x, y, penalty = prompts.x, prompts.y, (world.sigma_y / world.sigma_w) ** 2
    for k in prompts.ks:
        point = PointPrediction(least_squares_prediction(x[:, :k], y[:, :k], x[:, k], penalty))
        components = partial(_components, world, x[:, : k + 1], point.mean)
        yield GaussianMixture(point.mode, components) if world.sigma_y else point


def _components(world: LinearFunctions, x: Floats, mean: Floats) -> Components:
    _, values, axes = np.linalg.svd(x[:, :-1], full_matrices=x.shape[1] <= world.d)
    seen = np.pad(values, ((0, 0), (0, world.d - values.shape[1])))
    precisions = world.sigma_w**-2 + (seen / world.sigma_y) ** 2
    variance = world.sigma_y**2 + (np.vecdot(axes, x[:, -1:]) ** 2 / precisions).sum(axis=1)
    return Components(np.zeros((1, len(mean))), mean[None], variance[None])
