import csv
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from examples import prompts_for, random_world, tetrahedron
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import multivariate_normal
from workspaces import ROOT

import dualicl
from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.loader import load
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine

seeds = st.integers(0, 2**32 - 1)
spreads = st.sampled_from([0.0, 1e-8, 0.05, 0.7, 6.0])


def dense_posterior(world, x, y):
    """Conditions the joint Gaussian of all inputs and labels, with no sufficient statistics."""
    n, d = x.shape
    inputs = np.kron(world.sigma_mu**2 + world.sigma_x**2 * np.eye(n), np.eye(d))
    labels = world.sigma_w**2 * x[:-1] @ x[:-1].T + world.sigma_y**2 * np.eye(n - 1)
    logs, w_means, mu_means = [], [], []
    for weight, mu, w in zip(world.weights, np.array(world.mu), np.array(world.w), strict=True):
        log = np.log(weight) + multivariate_normal(np.tile(mu, n), inputs).logpdf(x.ravel())
        if n > 1:
            log += multivariate_normal(x[:-1] @ w, labels).logpdf(y)
        logs.append(log)
        w_means.append(w + world.sigma_w**2 * x[:-1].T @ np.linalg.solve(labels, y - x[:-1] @ w))
        surprise = np.linalg.solve(inputs, (x - mu).ravel()).reshape(n, d)
        mu_means.append(mu + world.sigma_mu**2 * surprise.sum(axis=0))
    weights = softmax(logs)
    return weights @ w_means @ x[-1], weights, np.array(w_means), np.array(mu_means)


def assert_matches_dense(world, rng, k):
    x, y = rng.normal(size=(k + 1, world.d)), 2 * rng.normal(size=k)
    for ours, dense in zip(
        dualicl.posterior(world, x, y), dense_posterior(world, x, y), strict=True
    ):
        np.testing.assert_allclose(ours, dense, rtol=0, atol=1e-9)


@given(seeds, st.integers(1, 6), st.integers(1, 7), st.integers(0, 12), spreads, spreads)
def test_agrees_with_dense_conditioning(seed, d, groups, k, sigma_mu, sigma_w):
    rng = np.random.default_rng(seed)
    assert_matches_dense(random_world(rng, d, groups, sigma_mu=sigma_mu, sigma_w=sigma_w), rng, k)


@pytest.mark.parametrize("k", [0, 1, 9])
@pytest.mark.parametrize("sigma_w", [0, 1e-8, 0.6])
@pytest.mark.parametrize("sigma_mu", [0, 1e-8, 0.6])
@pytest.mark.parametrize(("d", "groups"), [(3, 4), (5, 2), (17, 3), (16, 20)])
def test_edge_cases_agree_on_every_solver_path(d, groups, sigma_mu, sigma_w, k):
    rng = np.random.default_rng(d + k)
    assert_matches_dense(random_world(rng, d, groups, sigma_mu=sigma_mu, sigma_w=sigma_w), rng, k)


@given(seeds, st.integers(1, 4), st.sets(st.integers(0, 11), min_size=1))
def test_running_statistics_equal_each_prefix_from_scratch(seed, d, ks):
    rng, ks = np.random.default_rng(seed), tuple(sorted(ks))
    world = random_world(rng, d, 3)
    x, y = rng.normal(size=(2, 12, d)), rng.normal(size=(2, 12))
    for k, prediction in zip(ks, list(Engine(world).predict(Sequences(ks, x, y))), strict=True):
        dense = [dense_posterior(world, x[i, : k + 1], y[i, :k])[0] for i in range(2)]
        np.testing.assert_allclose(prediction.mean, dense, atol=1e-9)


@pytest.mark.parametrize("kind", ["bayes", "ridge", "reweighting_only", "shifting_only"])
def test_no_prediction_sees_its_own_label_or_anything_later(kind):
    rng = np.random.default_rng(0)
    world = random_world(rng, 3, 4)
    predict = load("predictors", kind, Context(world=world)).build(Setup())
    x, y, ks = rng.normal(size=(5, 8, 3)), rng.normal(size=(5, 8)), tuple(range(8))
    original = [p.mean for p in predict(Sequences(ks, x, y))]
    for k in range(7):
        later_x, later_y = x.copy(), y.copy()
        later_x[:, k + 1 :] += 3
        later_y[:, k:] += 3
        changed = [p.mean for p in predict(Sequences(ks, later_x, later_y))]
        np.testing.assert_array_equal(changed[: k + 1], original[: k + 1])
        assert not np.allclose(changed[k + 1], original[k + 1])


def test_frozen_mechanisms_and_ridge_match_their_definitions():
    rng = np.random.default_rng(1)
    world = random_world(rng, 3, 4)
    x, y = rng.normal(size=(6, 3)), rng.normal(size=6)
    _, weights, w_means, _ = dense_posterior(world, x, y[:5])
    stacked = np.vstack([x[:5], 0.7**0.5 * np.eye(3)])
    expected = [
        ("reweighting_only", weights @ world.w),
        ("shifting_only", world.weights @ w_means),
        ({"kind": "ridge", "penalty": 0.7}, np.linalg.lstsq(stacked, [*y[:5], 0, 0, 0])[0]),
    ]
    for spec, w in expected:
        predict = load("predictors", spec, Context(world=world)).build(Setup())
        (prediction,) = predict(Sequences((5,), x[None], y[None]))
        assert prediction.mean[0] == pytest.approx(w @ x[5], abs=1e-10)


def test_known_vector():
    post = dualicl.posterior(tetrahedron(1 / 16), [[1, 0, 0], [0, 1, -1], [1, 1, 1]], [0.5, 1])
    assert post.prediction == pytest.approx(0.611185, abs=1e-6)
    assert post.weights == pytest.approx([0.225531, 0.513679, 0.258406, 0.002384], abs=1e-6)


@pytest.mark.parametrize("batch", [(), (0,), (1,), (2, 3)])
def test_any_batch_shape(batch):
    post = dualicl.posterior(tetrahedron(1), np.ones((*batch, 3, 3)), np.ones((*batch, 2)))
    assert [part.shape for part in post[:3]] == [batch, (*batch, 4), (*batch, 4, 3)]
    assert all(isinstance(part, np.ndarray) and part.dtype == np.float64 for part in post)


def test_overwhelming_evidence_and_empty_groups_stay_finite():
    world = dualicl.LinearMixture(
        mu=[[0], [0], [0]], w=[[1], [-1], [5]], weights=[0.5, 0.5, 0], sigma_mu=0, sigma_w=0
    )
    x = np.full((5001, 1), 100.0)
    post = dualicl.posterior(world, x, 5 * x[:-1, 0])
    assert post.weights.tolist() == [1, 0, 0]
    assert post.prediction == 100


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([[1, 0]], [], "x must have shape"),
        ([1, 0, 0], [], "x must have shape"),
        ([[1, 0, 0], [1, 0, 0]], [1, 2], "y must have shape"),
        ([[1, 0, 0], [1, 0]], [1], "ragged"),
        ([[1, 0, np.nan]], [], "NaN"),
        ([["a", "b", "c"]], [], "real numbers"),
    ],
)
def test_bad_arguments_raise_value_error(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        dualicl.posterior(tetrahedron(1), x, y)


def test_the_python_path_imports_no_torch():
    program = (
        "import sys, dualicl\n"
        "world = dualicl.LinearMixture(arrangement='cube', delta=1)\n"
        "dualicl.posterior(world, [[1, 2, 3]], [])\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def reference_curves():
    curves = {}
    with (ROOT / "data" / "reference_risk.csv").open() as file:
        for row in csv.DictReader(file):
            curves.setdefault((row["setting"], row["parameter"]), {})[int(row["k"])] = row
    return curves


@pytest.mark.parametrize(("setting", "parameter"), reference_curves())
def test_curves_agree_with_the_reference(setting, parameter):
    reference = reference_curves()[setting, parameter]
    if setting == "tetrahedron":
        world, task = tetrahedron(float(Fraction(parameter))), {"blend": {1: 2, 2: 1, 3: 0.2}}
        forms = ["statistics", "sequences"]
    else:
        noises = {"sigma_mu": 0.05, "sigma_w": 0.05, "sigma_y": 2}
        world = dualicl.LinearMixture(arrangement="early_ascent", d=parameter, **noises)
        task, forms = {"mu_group": 1, "w_group": 2}, ["statistics"]
    prompts = prompts_for(world, kind="fixed_task", k=list(reference), count=60_000, **task)
    for form in forms:
        ours = score(prompts.blocks(0, form), Engine(world).predict, [load("metrics", "risk")], {})
        for k, row in reference.items():
            error = np.hypot(ours["risk", k].stderr, float(row["stderr"]))
            assert abs(ours["risk", k].value - float(row["risk"])) < 4 * error, (form, k)
