"""Sparse linear functions and Gaussian processes, against dense conditioning and scikit-learn."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

import dualicl
from dualicl.core.blocks import Sequences
from dualicl.core.loader import load
from dualicl.core.setup import Setup

SPARSE = {"kind": "linear_functions", "d": 5, "sparsity": 2, "sigma_w": 1.5}
PROCESS = {"kind": "gaussian_process", "d": 2, "lengthscale": [0.5, 2], "weights": [0.3, 0.7]}


def answers(world, ks, count=4, kind="bayes"):
    x, y, clean = dualicl.sample(world, count, ks[-1] + 1)
    predict = load("predictors", {"kind": kind, "world": world}).build(Setup())
    return x, y, clean, list(predict(Sequences(ks, x, y)))


def by_supports(x, y, sigma_y):
    """Each support's weight, and the mean and deviation of the last label."""
    parts, k = [], len(y)
    for support in combinations(range(5), 2):
        joint = 1.5**2 * x[:, support] @ x[:, support].T + sigma_y**2 * np.eye(k + 1)
        gain = np.linalg.solve(joint[:k, :k], joint[:k, k])
        evidence = multivariate_normal(cov=joint[:k, :k]).logpdf(y) if k else 0
        parts.append((evidence, gain @ y, abs(joint[k, k] - gain @ joint[:k, k]) ** 0.5))
    logs, means, deviations = np.transpose(parts)
    return softmax(logs), means, deviations


@pytest.mark.parametrize(
    ("sigma_y", "ks"), [(0.7, (0, 1, 2, 7)), (0.01, (1, 3, 5)), (0, (0, 1, 2))]
)
def test_the_sparse_posterior_is_dense_conditioning_on_each_support(sigma_y, ks):
    x, y, _, found = answers(SPARSE | {"sigma_y": sigma_y}, ks)
    for k, answer in zip(ks, found, strict=True):
        for i in range(len(x)):
            weights, means, deviations = by_supports(x[i, : k + 1], y[i, :k], sigma_y)
            assert answer.mean[i] == pytest.approx(weights @ means, abs=1e-8)
            if sigma_y:
                density = weights @ norm(means, deviations).pdf(y[i, k])
                assert answer.log_prob(y[:, k])[i] == pytest.approx(np.log(density), abs=1e-8)


def test_without_noise_one_example_more_than_the_sparsity_finds_the_function():
    _, _, clean, (before, *after) = answers(SPARSE | {"d": 20, "sparsity": 3}, (3, 4, 12), 40)
    assert np.mean((before.mean - clean[:, 3]) ** 2) > 1
    np.testing.assert_allclose([each.mean for each in after], clean[:, [4, 12]].T, atol=1e-8)


@pytest.mark.parametrize("sigma_y", [0.3, 1e-3])
@pytest.mark.parametrize("kernel", ["rbf", "matern_12", "matern_32", "matern_52"])
def test_a_mixture_of_processes_is_that_of_scikit_learns(kernel, sigma_y):
    world, ks = PROCESS | {"kernel": kernel, "sigma_y": sigma_y}, (1, 9)
    x, y, _, found = answers(world, ks, 3)
    for k, answer in zip(ks, found, strict=True):
        for i in range(len(x)):
            parts = []
            for scale in world["lengthscale"]:
                theirs = RBF(scale) if kernel == "rbf" else Matern(scale, nu=int(kernel[-2]) / 2)
                fit = GaussianProcessRegressor(theirs, alpha=sigma_y**2, optimizer=None)
                (mean,), (spread,) = fit.fit(x[i, :k], y[i, :k]).predict(x[i, [k]], return_std=True)
                parts.append((fit.log_marginal_likelihood(), mean, np.hypot(spread, sigma_y)))
            logs, means, deviations = np.transpose(parts)
            weights = softmax(logs + np.log(world["weights"]))
            density = weights @ norm(means, deviations).pdf(y[i, k])
            modes = answer.posterior.shifting_only(), answer.posterior.reweighting_only()
            ours = [each.mean[i] for each in (answer, *modes)] + [answer.log_prob(y[:, k])[i]]
            expected = [weights @ means, world["weights"] @ means, 0, np.log(density)]
            assert ours == pytest.approx(expected, abs=1e-8)
            assert answer.posterior.weights[:, i] == pytest.approx(weights, abs=1e-8)


@pytest.mark.parametrize(
    "world",
    [
        SPARSE | {"sigma_y": 0.3},
        PROCESS,
        PROCESS | {"d": 1, "lengthscale": [1, 50], "sigma_y": 1e-5},
    ],
)
def test_each_posterior_is_calibrated_on_its_worlds_own_sampler(world):
    curve = dualicl.risk_curve(world, {"k": [0, 2, 20], "count": 3000}, metric="coverage_50")
    assert (abs(curve.value - 0.5) < 4 * curve.stderr).all()


def test_a_process_has_the_modes_and_a_wrong_lengthscale_costs():
    prompts = {"k": [0, 8], "count": 500}
    assert dualicl.risk_curve(PROCESS, prompts, metric="weight_1").value[0] == pytest.approx(0.3)
    wrong = {"kind": "bayes", "world": {"lengthscale": 2}}
    report = dualicl.audit(wrong, PROCESS, prompts, metrics=["modes", "kl_to_bayes"])
    assert report.verdicts["is_bayes_optimal"] == "fails"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sigma_y": 1e-9}, "sigma_y"),
        ({"lengthscale": 1}, "weights: has 2 entries"),
        ({"lengthscale": [1, 0]}, "greater than 0"),
    ],
)
def test_a_process_with_bad_keys_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        dualicl.sample(PROCESS | keys, 1, 1)
