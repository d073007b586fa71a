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


def general_squared_errors(world: LinearMixture, task: FixedTask, count: int, seed: int) -> Floats:
    """The same for any covariances. All that depends on the world alone is worked out once."""
    rng, (mu, w), d = np.random.default_rng(seed), world.centres, world.d
    of_mu, roots, of_x = (spread.roots(world.groups, d) for spread in world.spreads[:3])
    of_mu, of_x = of_mu @ of_mu.mT, of_x @ of_x.mT
    precision, log_det_x = np.linalg.inv(of_x), np.linalg.slogdet(of_x).logabsdet
    noise, identity = world.spreads.y.sigmas(world.groups) ** 2, np.eye(d)
    log_prior, errors = np.log(world.weights), np.empty((count, len(task.k)))
    for prompt in range(count):
        x = task.mu + task.input_sd * rng.standard_normal((task.k[-1] + 1, d))
        y = x @ task.w
        for index, k in enumerate(task.k):
            n, x_mean = k + 1, x[: k + 1].mean(axis=0)
            gram, scatter = x[:k].T @ x[:k], (x[:n] - x_mean).T @ (x[:n] - x_mean)
            residuals, offsets = y[:k] - w @ x[:k].T, (x_mean - mu)[..., None]
            pull = roots.mT @ (residuals @ x[:k] / noise[:, None])[..., None]
            matrix, spread = (
                identity + roots.mT @ gram @ roots / noise[:, None, None],
                of_x + n * of_mu,
            )
            step = np.linalg.solve(matrix, pull)
            misfit = (
                k * (np.log(noise) + log_det_x)
                + np.linalg.slogdet(matrix).logabsdet
                + np.linalg.slogdet(spread).logabsdet
                + (residuals**2).sum(axis=1) / noise
                + (precision * scatter).sum(axis=(1, 2))
                + (n * offsets * np.linalg.solve(spread, offsets) - pull * step).sum(axis=(1, 2))
            )
            weights = np.exp(log_prior - (misfit - misfit.min()) / 2)
            w_mean = weights @ (w + (roots @ step)[..., 0]) / weights.sum()
            errors[prompt, index] = (x[k] @ w_mean - y[k]) ** 2
    return errors
