"""Predictors with one known flaw each. A test that they pass would be no test."""

import numpy as np
from numpy.typing import NDArray

import dualicl

Floats = NDArray[np.float64]


def overconfident(x: Floats, y: Floats, delta: float, by: float) -> tuple[Floats, Floats]:
    """The Bayes mean on the tetrahedron, with a standard deviation `by` times too small."""
    world = dualicl.LinearMixture(arrangement="tetrahedron", delta=delta)
    posts = [dualicl.posterior(world, x[:, : k + 1], y[:, :k]) for k in range(y.shape[1])]
    means, variances = np.stack([(post.prediction, post.variance) for post in posts], axis=-1)
    return means, variances / by**2


def forgetful(x: Floats, y: NDArray[np.int64], discount: float) -> Floats:
    """Laplace's rule for a coin, in which each flip counts `discount` times as much as the next."""
    counts = np.zeros((*y.shape, 2))
    for k in range(1, y.shape[1]):
        counts[:, k] = discount * counts[:, k - 1] + np.eye(2)[y[:, k - 1]]
    return (counts + 1) / (counts + 1).sum(axis=2, keepdims=True)


def last_label(x: Floats, y: Floats) -> Floats:
    """Repeats the label before, whatever the query is."""
    return np.pad(y[:, :-1], ((0, 0), (1, 0)))
