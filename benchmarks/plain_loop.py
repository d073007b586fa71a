"""The baseline: the posterior as one would first write it, one prompt and one k at a time."""

import numpy as np

from dualicl.core.records import Floats
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture


def squared_errors(world: LinearMixture, task: FixedTask, count: int, seed: int) -> Floats:
    """(prompts, k) squared errors. A prompt is drawn once, and all groups share one solve."""
    rng = np.random.default_rng(seed)
    mu, w, log_prior = np.array(world.mu), np.array(world.w), np.log(world.weights)
    task_mu, task_w, identity = np.array(task.mu), np.array(task.w), np.eye(world.d)
    delta_w = world.delta_w
    errors = np.empty((count, len(task.k)))
    for prompt in range(count):
        x = task_mu + task.input_sd * rng.standard_normal((task.k[-1] + 1, world.d))
        y = x @ task_w
        for index, k in enumerate(task.k):
            n = k + 1
            gram, h, x_mean = x[:k].T @ x[:k], x[:k].T @ y[:k], x[:n].mean(axis=0)
            shrink = np.linalg.inv(identity + delta_w * gram)
            spread = world.sigma_x**2 + n * world.sigma_mu**2
            log_weights = (
                log_prior
                - n * ((x_mean - mu) ** 2).sum(axis=1) / (2 * spread)
                - ((w @ shrink) * (w @ gram - 2 * h)).sum(axis=1) / (2 * world.sigma_y**2)
            )
            weights = np.exp(log_weights - log_weights.max())
            w_mean = (weights / weights.sum()) @ (w + delta_w * h) @ shrink
            errors[prompt, index] = (x[k] @ w_mean - y[k]) ** 2
    return errors
