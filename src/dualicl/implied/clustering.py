"""k-means, for the starts of a fit."""

import warnings

import numpy as np

from dualicl.core.records import Floats

#: A small group is missed by most single runs.
RUNS, STEPS = 12, 10


def best_clusters(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(points, count): 1 where a point belongs to a cluster. A cluster may be empty."""
    from scipy.cluster.vq import kmeans2

    distinct = min(count, len(np.unique(points, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster
        runs = [kmeans2(points, distinct, STEPS, minit="++", seed=rng) for _ in range(RUNS)]
    _, labels = min(runs, key=lambda run: ((points - run[0][run[1]]) ** 2).sum())
    return np.eye(count)[labels]
