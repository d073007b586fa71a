"""A world whose task drifts within the prompt, so that old examples go stale.

    w_0 ~ N(0, I/d)
    w_t = persistence · w_{t-1} + √(1 - persistence²) · N(0, I/d)
    y_t = w_t · x_t + N(0, sigma_y²),  x_t ~ N(0, I)

The Kalman filter is its exact posterior. Unlike in the linear mixture, order matters here.
"""

from dataclasses import dataclass

import numpy as np


@dataclass
class DriftingWeights:
    d: int = 2
    persistence: float = 0.95
    sigma_y: float = 0.25

    def __post_init__(self):
        if not 0 <= self.persistence <= 1:
            raise ValueError("persistence must be between 0 and 1")

    def sample(self, rng, count, length):
        """x (count, length, d), the labels y (count, length), and the labels without noise."""
        w = rng.standard_normal((count, length, self.d)) / np.sqrt(self.d)
        for t in range(1, length):
            w[:, t] = self.persistence * w[:, t - 1] + np.sqrt(1 - self.persistence**2) * w[:, t]
        x = rng.standard_normal((count, length, self.d))
        clean = (w * x).sum(axis=2)
        return x, clean + self.sigma_y * rng.standard_normal((count, length)), clean

    def posterior_mean(self, x, y):
        """Entry k is the mean of the clean label of x[:, k], given the k examples before it."""
        count, length, d = x.shape
        prior = np.eye(d) / d
        mean, covariance = np.zeros((count, d)), np.tile(prior, (count, 1, 1))
        predictions = np.empty((count, length))
        for k in range(length):
            predictions[:, k] = (mean * x[:, k]).sum(axis=1)
            spread = np.einsum("pij,pj->pi", covariance, x[:, k])
            gain = spread / ((spread * x[:, k]).sum(axis=1, keepdims=True) + self.sigma_y**2)
            mean = self.persistence * (mean + gain * (y[:, k] - predictions[:, k])[:, None])
            covariance -= gain[:, :, None] * spread[:, None, :]
            covariance = self.persistence**2 * covariance + (1 - self.persistence**2) * prior
        return predictions
