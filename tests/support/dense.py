"""Any linear mixture's posterior by conditioning the joint Gaussians of all inputs and labels."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, norm

from dualicl.worlds.linear_mixture import LinearMixture


def random_keys(rng, d, groups):
    """Each spread is a sigma or a covariance of any rank, shared or not."""

    def covariance(least_rank):
        root = rng.normal(size=(d, rng.integers(least_rank, d + 1))) * rng.uniform(0.3, 1)
        return root @ root.T + 0.2 * np.eye(d) * (least_rank == d)

    keys = {"mu": rng.normal(size=(groups, d)), "w": rng.normal(size=(groups, d))}
    keys["weights"] = rng.dirichlet(np.full(groups, 2.0))
    for name, least_rank in (("mu", 0), ("w", 0), ("x", d), ("y", None)):
        is_matrix = name != "y" and rng.random() < 0.8
        each = [covariance(least_rank) if is_matrix else rng.uniform(0.3, 2) for _ in range(groups)]
        each[-1] = each[rng.choice([0, -1])]
        keys[f"{'cov' if is_matrix else 'sigma'}_{name}"] = each if rng.random() < 0.7 else each[0]
    return keys


def random_general_world(rng, d, groups):
    return LinearMixture(**random_keys(rng, d, groups))


def covariances(keys, name, d):
    groups = len(keys["mu"])
    if f"cov_{name}" in keys:
        return np.broadcast_to(keys[f"cov_{name}"], (groups, d, d))
    return np.broadcast_to(keys[f"sigma_{name}"], groups)[:, None, None] ** 2 * np.eye(d)


class Dense(NamedTuple):
    log_weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    w_means: np.ndarray
    mu_means: np.ndarray

    @property
    def mean(self):
        return np.exp(self.log_weights) @ self.means

    @property
    def variance(self):
        return np.exp(self.log_weights) @ (self.variances + (self.means - self.mean) ** 2)

    def log_density(self, label):
        return logsumexp(self.log_weights + norm.logpdf(label, self.means, self.variances**0.5))


def posterior(keys, x, y):
    """From a world's keys as they were written. `x` is (k + 1, d) and `y` is (k,)."""
    (n, d), found = x.shape, []
    spreads = [
        covariances(keys, name, size)
        for name, size in zip(["mu", "w", "x", "y"], [d, d, d, 1], strict=True)
    ]
    for weight, mu, w, of_mu, of_w, of_x, noise in zip(
        keys["weights"], keys["mu"], keys["w"], *spreads, strict=True
    ):
        inputs = np.kron(np.ones((n, n)), of_mu) + np.kron(np.eye(n), of_x)
        log_weight = np.log(weight) + multivariate_normal.logpdf(x.ravel(), np.tile(mu, n), inputs)
        mu_mean = mu + np.tile(of_mu, n) @ np.linalg.solve(inputs, (x - mu).ravel())
        labels = x @ of_w @ x.T + noise * np.eye(n)
        seen, overlap, residuals = labels[:-1, :-1], labels[-1, :-1], y - x[:-1] @ w
        log_weight += multivariate_normal.logpdf(residuals, cov=seen) if len(y) else 0
        w_mean = w + of_w @ x[:-1].T @ np.linalg.solve(seen, residuals)
        variance = labels[-1, -1] - overlap @ np.linalg.solve(seen, overlap)
        found.append((log_weight, x[-1] @ w_mean, variance, w_mean, mu_mean))
    logs, *rest = map(np.array, zip(*found, strict=True))
    return Dense(logs - logsumexp(logs), *rest)
