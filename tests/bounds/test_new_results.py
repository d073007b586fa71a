"""The results that are not in the paper, against reference values and independent routes."""

from itertools import product

import numpy as np
import pytest
from bound_problems import early_ascent, measure, risks, run, tetrahedron, values
from numpy.testing import assert_allclose
from pytest import approx

from dualicl.bounds.base import Problem
from dualicl.bounds.biased_closed_form import S, T, wrong_group_error
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

UNEVEN = LinearMixture(
    mu=[[1.2, 0, 0.3], [-0.5, 1, 0], [0, -1, -1]],
    w=[[0.5, -1, 0], [1, 1, 0.4], [-1, 0.2, 0.7]],
    weights=[0.2, 0.5, 0.3],
    sigma_mu=0.9,
    sigma_w=0.8,
    sigma_x=0.7,
    sigma_y=1.6,
)
TASK = {"mu": [0.9, 0.2, 0.1], "w": [0.6, -0.6, 0.2]}


@pytest.mark.parametrize(
    ("delta", "jensen", "theorem"),
    [
        (1 / 81, [1.85, 1.35, 1.01, 1.00], [8.3, 5.7, 4.4, 4.6]),
        (1 / 16, [1.90, 1.51, 1.02, 1.00], [8.4, 7.1, 5.5, 4.7]),
        (1, [2.30, 3.00, 4.64, 5.05], [7.9, 22, 38, 31]),
    ],
)
def test_slack_of_jensen_and_theorem_5_1(delta, jensen, theorem):
    problem = tetrahedron(delta, [0, 4, 16, 256], count=60_000)
    risk = risks(*problem)
    assert_allclose(values("jensen", *problem) / risk, jensen, rtol=0.04)
    assert_allclose(values("theorem_5_1", *problem) / risk, theorem, rtol=0.04)


def test_biased_label_table():
    problem = tetrahedron(1 / 81, [0, 4, 16, 32, 64, 256, 1024, 10_000], count=100_000)
    risk = risks(*problem, "retrieval_risk")
    assert_allclose(risk, [0.654, 0.140, 0.0119, 0.0245, 0.055, 0.153, 0.223, 0.252], rtol=0.05)
    assert_allclose(
        values("jensen_biased", *problem) / risk, [1.79, 1.67, 1.14, 1, 1, 1, 1, 1], rtol=0.04
    )
    closed = [4.66, 1.57, 0.501, 0.347, 0.326, 0.480, 0.973, 0.523]
    assert_allclose(values("biased_closed_form", *problem), closed, rtol=0.002)


@pytest.mark.parametrize("k", [0, 3, 40])
def test_the_chernoff_bound_agrees_with_dense_matrices(k):
    world, tau = UNEVEN, 1.4
    mu, w, m = np.array(world.mu), np.array(world.w), np.array(TASK["mu"])
    offsets, variance = w - TASK["w"], world.sigma_x**2 + (k + 1) * world.sigma_mu**2

    def f(rival, s, t):
        c = (mu[0] @ mu[0] - mu[rival] @ mu[rival]) / (2 * variance)
        z = m + s * tau**2 * (mu[rival] - mu[0]) / variance
        top = ((m @ m * k) ** 0.5 + tau * (k**0.5 + 3**0.5 + t)) ** 2
        plane = np.outer(offsets[rival], offsets[rival]) / (1 + world.delta_w * top)
        h = np.eye(3) + s * tau**2 * (plane - np.outer(offsets[0], offsets[0])) / world.sigma_y**2
        a0 = s * c + (z @ z - m @ m) / (2 * tau**2)
        a1 = s * c + (z @ np.linalg.solve(h, z) - m @ m) / (2 * tau**2)
        a1 -= np.log(np.linalg.det(h)) / 2
        scale = s**s * (1 - s) ** (1 - s) * (world.weights[rival] / world.weights[0]) ** s
        return scale * (tau**2 + z @ z) * np.exp(a0 + k * a1) + (tau**2 + m @ m) * np.exp(
            -t * t / 2
        )

    expected = sum(
        ((w[rival] - w[0]) ** 2).sum() * min(f(rival, s, t) for s, t in product(S.ravel(), T))
        for rival in (1, 2)
    )
    problem = Problem(world, FixedTask(**TASK, tau_x=tau), 1)
    assert wrong_group_error(problem, k) == approx(expected, rel=1e-10)


@pytest.mark.parametrize(("delta", "constant"), [(1 / 81, 1528.8), (1 / 16, 59.65), (1, 0.11179)])
def test_large_k_constants(delta, constant):
    problem = tetrahedron(delta, [10**6])
    assert run("large_k_limit", *problem).facts["constant"] == approx(constant, rel=1e-4)
    assert run("large_k_limit_biased", *problem).facts["limit"] == approx(0.255, abs=5e-4)


@pytest.mark.parametrize("tau_x", [1.4, [0.5, 1, 2], [1, 0, 0]])
def test_the_asymptotes_are_those_of_the_posterior(tau_x):
    k = 10**7
    task = FixedTask(**TASK, tau_x=tau_x, k=[k], count=5000)
    [block] = task.blocks(0, "statistics")
    posterior = Engine(UNEVEN).posterior(block.prompts.at(k))
    # The query is averaged out exactly: its own noise would swamp the term in 1/k.
    s = np.outer(task.mu, task.mu) + np.diag(task.input_sd**2)
    error, v = posterior.w_mean.T - task.w, np.array(task.w) - UNEVEN.w[1]

    result = run("large_k_limit", UNEVEN, task)
    assert result.values[k].value == approx((error @ s * error).sum(axis=1).mean(), rel=2e-3)
    q = [result.facts[f"q_{m}"] for m in (1, 2, 3)]
    assert q == approx(posterior.weights.mean(axis=1), abs=1e-3)
    biased = run("large_k_limit_biased", UNEVEN, task, target=2)
    measured = ((error + v) @ s * (error + v)).sum(axis=1).mean()
    assert biased.facts["constant"] == approx(k * (measured - v @ s @ v), rel=2e-3)
    assert biased.values[k].value == approx(measured, rel=1e-6)
    risk = measure(UNEVEN, task)["risk"][k]
    assert result.values[k].value == approx(risk.value, rel=1e-3, abs=4 * risk.stderr)


@pytest.mark.parametrize(
    ("problem", "estimate", "within"),
    [
        (tetrahedron(1 / 256), 443, 0.5),
        (tetrahedron(1 / 81), 140, 0.5),
        (tetrahedron(1 / 16), 28, 0.5),
        (tetrahedron(1 / 9), 16, 0.5),
        (tetrahedron(1), 1.7, 0.05),
        (tetrahedron(9), 0.5, 0.5),
        (early_ascent(1), 400, 1e-6),
        (early_ascent(2), 416, 0.5),
        (early_ascent(3), 458, 0.5),
    ],
)
def test_crossover_estimates(problem, estimate, within):
    assert run("crossover_estimate", *problem).facts["crossover"] == approx(estimate, abs=within)


def test_with_one_group_there_is_only_learning():
    world = LinearMixture(mu=[[1]], w=[[1]], delta=1)
    assert run("crossover_estimate", world, FixedTask(mu=[1], w=[2])).facts["crossover"] == 0
