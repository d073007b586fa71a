"""Posteriors in rational arithmetic, from the labels' covariance and no sufficient statistics."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

rational = np.frompyfunc(Fraction, 1, 1)


def solve(matrix, right):
    """Gauss-Jordan elimination, for a positive definite matrix."""
    rows = np.hstack([matrix, right])
    for i in range(len(rows)):
        pivot = rows[i] / rows[i, i]
        rows -= np.outer(rows[:, i], pivot)
        rows[i] = pivot
    return rows[:, len(rows) :]


def softmax(logs, prior):
    best = max(log for log, share in zip(logs, prior, strict=True) if share)
    weights = np.array([math.exp(np.clip(log - best, -999, 0)) for log in logs]) * prior
    return rational(weights) / rational(weights).sum()


def input_evidence(world, x):
    gaps = rational(x).sum(axis=0) / len(x) - rational(np.array(world.mu or np.zeros((1, 1))))
    variance = Fraction(world.sigma_mu) ** 2 + Fraction(world.sigma_x) ** 2 / len(x)
    return -(gaps**2).sum(axis=1) / (2 * variance)


class Truth(NamedTuple):
    prediction: float
    weights: np.ndarray
    w_means: np.ndarray
    reweighted: float
    shifted: float
    #: Of the query's label within a group.
    sd: float
    odds: np.ndarray  # of the first group against each, from inputs and from labels


def posterior(world, x, y):
    """`x` is (k + 1, d), with the query last, and `y` is (k,)."""
    w, examples, query = rational(world.centres[1]), rational(x[:-1]), rational(x[-1])
    spread, noise = Fraction(world.sigma_w) ** 2, Fraction(world.sigma_y) ** 2
    covariance = spread * examples @ examples.T + noise * np.eye(len(y), dtype=object)
    residuals, overlap = rational(y)[:, None] - examples @ w.T, examples @ query
    solved = solve(covariance, np.column_stack([residuals, overlap]))
    labels = -(residuals * solved[:, :-1]).sum(axis=0) * Fraction(1, 2)
    evidence = np.stack(np.broadcast_arrays(input_evidence(world, x), labels))
    weights = softmax(evidence.sum(axis=0), world.shares)
    w_means = w + spread * solved[:, :-1].T @ examples
    prior = rational(world.shares) / rational(world.shares).sum()
    return Truth(
        float(weights @ w_means @ query),
        weights.astype(float),
        w_means.astype(float),
        float(weights @ w @ query),
        float(prior @ w_means @ query),
        math.sqrt(noise + spread * (query @ query - spread * (overlap @ solved[:, -1]))),
        (evidence[:, :1] - evidence).astype(float),
    )


def ridge(x, y, penalty):
    examples = rational(x[:-1])
    kernel = examples @ examples.T + Fraction(penalty) * np.eye(len(y), dtype=object)
    return float(solve(kernel, rational(y)[:, None])[:, 0] @ examples @ rational(x[-1]))
