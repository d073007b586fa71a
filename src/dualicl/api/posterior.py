"""The posterior for arrays that a user brings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, exact_at, sequence_sums
from dualicl.inference.linear_mixture import Engine
from dualicl.worlds.linear_mixture import LinearMixture

CHUNK_VALUES = 500_000


class PosteriorSummary(NamedTuple):
    prediction: Floats  # (...)
    weights: Floats  # (..., M)
    w_means: Floats  # (..., M, d)
    mu_means: Floats  # (..., M, d)


def posterior(world: LinearMixture, x: ArrayLike, y: ArrayLike) -> PosteriorSummary:
    """The exact posterior after k examples. `x` is (..., k + 1, d), query last; `y` is (..., k).

    >>> world = LinearMixture(arrangement="tetrahedron", delta=1 / 16)
    >>> post = posterior(world, [[1, 0, 0], [0, 1, -1], [1, 1, 1]], [0.5, 1])
    >>> print(post.prediction.round(6), post.weights.round(3))
    0.611185 [0.226 0.514 0.258 0.002]
    """
    if not isinstance(world, LinearMixture):
        raise ValueError(f"world must be a LinearMixture, not {type(world).__name__}")
    x, y = real_array("x", x), real_array("y", y)
    if x.ndim < 2 or x.shape[-2] < 1 or x.shape[-1] != world.d:
        raise ValueError(f"x must have shape (..., k + 1, {world.d}), not {x.shape}")
    *batch, n, d = x.shape
    if y.shape != (*batch, n - 1):
        raise ValueError(
            f"y must have shape {(*batch, n - 1)}, a label for each input but the query, "
            f"not {y.shape}"
        )
    count = int(np.prod(batch))
    x, y = x.reshape(count, n, d), y.reshape(count, n - 1)

    engine, groups = Engine(world), world.groups
    shapes = [(), (groups,), (groups, d), (groups, d)]
    outputs = [np.empty((count, *shape)) for shape in shapes]
    size = max(1, CHUNK_VALUES // (d * (d + groups)))
    for start in range(0, count, size):
        chunk = slice(start, start + size)
        with np.errstate(all="ignore"):
            post = engine.posterior(_statistics(x[chunk], y[chunk]))
            parts = (post.prediction, post.weights, post.w_means, post.mu_means)
        if not all(np.isfinite(part).all() for part in parts):
            raise ValueError("x or y is too large for the world's scales: the posterior overflows")
        for output, part in zip(outputs, parts, strict=True):
            output[chunk] = np.moveaxis(part, -1, 0)
    return PosteriorSummary(*(o.reshape((*batch, *o.shape[1:])) for o in outputs))


def _statistics(x: Floats, y: Floats) -> Statistics:
    examples = x[:, :-1].transpose(0, 2, 1)
    rows, columns = np.triu_indices(x.shape[-1])
    gram = (examples @ x[:, :-1])[:, rows, columns]
    parts = (x[:, -1], x.sum(axis=1), gram, (examples @ y[..., None])[..., 0])
    k, (query, x_sum, gram, xy) = y.shape[-1], (np.ascontiguousarray(part.T) for part in parts)
    exact = exact_at(sequence_sums(x, y), k, query)
    return Statistics(k, query, x_sum, gram, xy, np.vecdot(y, y), exact)


def real_array(name: str, given: ArrayLike) -> Floats:
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked entries")
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not (np.abs(array) < np.float64(1e100)).all():
        raise ValueError(f"{name} holds NaN, an infinite value or one too large to square")
    return array.astype(np.float64, copy=False)
