"""The metrics that look inside a predictor, and the diagnosis that is read off them."""

import numpy as np
import pytest
from examples import prompts_for, random_world, tetrahedron
from scipy.stats import norm

from dualicl.core.blocks import sequence_block
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.errors import JobError
from dualicl.core.loader import load
from dualicl.core.prediction import PointPrediction
from dualicl.core.setup import Setup
from dualicl.evaluation.diagnosis import diagnose
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.results.pooling import retrieval_shares
from dualicl.worlds.linear_mixture import LinearMixture

WORLD = random_world(np.random.default_rng(2), 2, 3)
TASK = {"kind": "fixed_task", "mu": [0.3, -0.5], "w": [1.2, 0.4], "tau_x": 0.8, "target_group": 2}
NEAR_GROUP_1 = {"kind": "fixed_task", "blend": {1: 2, 2: 1, 3: 0.2}}


def measured(metric, world=WORLD, predictor="bayes", task=TASK, k=4, count=6):
    """The metric's means at k, and the prompts that they are over."""
    prompts = prompts_for(world, k=[k], count=count, **task)
    context = Context(world=world, prompts=prompts)
    sample, spec = prompts.sample(Draws(0), count, k + 1), load("metrics", metric, context)
    predict = load("predictors", predictor, context).build(Setup())
    found = score([sequence_block(sample, (k,))], predict, [spec], {})
    assert {name for name, _ in found} <= set(spec.names(world))
    return {name: estimate.value for (name, _), estimate in found.items()}, sample


def test_log_odds_are_the_papers_equations_5_and_7():
    found, (x, _, _) = measured({"kind": "log_odds", "group": 2})
    distances = ((x[:, :, None] - np.array(WORLD.mu)) ** 2).sum(axis=(1, 3)).mean(axis=0)
    inputs = (distances - distances[1]) / (2 * WORLD.sigma_x**2 * (1 + 5 * WORLD.delta_mu))
    kept = np.eye(2) - np.linalg.inv(np.eye(2) + WORLD.delta_w * x[:, :4].mT @ x[:, :4])
    offsets = np.array(WORLD.w) - TASK["w"]
    norms = np.einsum("mi,ij,mj->m", offsets, kept.mean(axis=0), offsets)
    labels = (norms - norms[1]) / (2 * WORLD.sigma_w**2)
    assert list(found.values()) == pytest.approx([*inputs, *labels], abs=1e-10)


def test_distances_and_means_follow_the_public_posterior():
    from dualicl import posterior

    _, (x, y, _) = measured("risk")
    post = posterior(WORLD, x, y[:, :-1])
    w = np.einsum("pm,pmi->pi", post.weights, post.w_means)
    retrieved = np.einsum("pm,mi,pi->p", post.weights, WORLD.w, x[:, -1])
    shifted = np.einsum("m,pmi,pi->p", WORLD.weights, post.w_means, x[:, -1])
    expected = {
        "weight": post.weights,
        "w_mean": w,
        "mu_distance": np.linalg.norm(post.mu_means - TASK["mu"], axis=2),
        "w_distance": np.linalg.norm(np.hstack([w[:, None], post.w_means]) - TASK["w"], axis=2),
        "retrieval_risk": (post.prediction - x[:, -1] @ WORLD.w[1])[:, None] ** 2,
        "modes": (post.prediction - np.array([shifted, retrieved])).T ** 2,
    }
    for metric, values in expected.items():
        assert list(measured(metric)[0].values()) == pytest.approx(values.mean(axis=0)), metric


def test_eigenvalues_are_squared_singular_values():
    found, (x, _, _) = measured("eigenvalues")
    squares = WORLD.delta_w * (np.linalg.svd(x[:, :4], compute_uv=False) ** 2).mean(axis=0)
    assert list(found.values()) == pytest.approx([*squares / 4, *1 + squares])


@pytest.mark.parametrize("k", [0, 3])
def test_the_toy_models_density_is_prior_times_likelihood(k):
    keys = {"mu": [[-1], [1.5]], "w": [[0], [0]], "weights": [0.7, 0.3], "sigma_w": 0}
    world = LinearMixture(**keys, sigma_mu=0.4, sigma_x=1.3)
    metric = {"kind": "mu_density", "start": -5, "to": 5, "points": 201}
    found, (x, _, _) = measured(
        metric, world, task={"kind": "fixed_task", "mu": [1], "w": [0]}, k=k
    )
    grid = np.linspace(-5, 5, 201)
    prior = 0.7 * norm.pdf(grid, -1, 0.4) + 0.3 * norm.pdf(grid, 1.5, 0.4)
    joint = prior * norm.pdf(x[:, :k], grid, 1.3).prod(axis=1)
    density = (joint / np.trapezoid(joint, grid)[:, None]).mean(axis=0)
    ours = [found[f"mu_density_at_{place + 0.0:.6g}"] for place in grid.round(12)]
    assert ours == pytest.approx(density, abs=1e-8)


def test_probing_ridge_recovers_its_weights():
    found, (x, y, _) = measured("implied_w", predictor={"kind": "ridge", "penalty": 2})
    w = np.linalg.solve(2 * np.eye(2) + x[:, :4].mT @ x[:, :4], x[:, :4].mT @ y[:, :4, None])[
        ..., 0
    ]
    assert list(found.values()) == pytest.approx(
        [*w.mean(axis=0), np.linalg.norm(w - TASK["w"], axis=1).mean()]
    )


def test_a_prediction_that_is_not_a_number_stops_the_job():
    block = sequence_block(WORLD.sample(Draws(0), 3, 1), (0,))
    with pytest.raises(JobError, match="risk at k = 0 is not finite"):
        score(
            [block],
            lambda _: [PointPrediction(np.array([0, np.nan, 0]))],
            [load("metrics", "risk")],
            {},
        )


def test_the_retrieval_share_and_its_error():
    rows = [
        {"k": k, "metric": metric, "value": value * k, "stderr": 0.1}
        for k in (0, 1)
        for metric, value in (("reweighting_effect", 3), ("shifting_effect", 1))
    ]
    (share,) = retrieval_shares(rows, ["k"])
    worst = max(abs((3 + a) / (4 + a + b) - 0.75) for a in (-0.1, 0.1) for b in (-0.1, 0.1))
    assert (share["k"], share["value"], share["stderr"]) == (1, 0.75, pytest.approx(worst))


def diagnosis(world, task, target=None):
    return diagnose(world, prompts_for(world, count=30_000, **task), target, seed=0)


@pytest.mark.parametrize(
    ("delta", "crossover"),
    [(1 / 256, 449), (1 / 81, 145), (1 / 16, 32), (1 / 9, 19), (1, 2), (9, 1)],
)
def test_crossovers_on_the_tetrahedron(delta, crossover):
    facts = diagnosis(tetrahedron(delta), NEAR_GROUP_1)
    assert facts["crossover_k"] == pytest.approx(crossover, rel=0.03, abs=1)
    assert facts["retrieved_group"] == 1 and not facts["ascends"]
    assert facts["context_needed"] > facts["crossover_k"]


@pytest.mark.parametrize(
    ("d", "crossover", "weight"), [(1, 402, 1), (3, 458, 0.995), (8, None, 0.9995)]
)
def test_the_diagnosis_of_early_ascent(d, crossover, weight):
    world = LinearMixture(arrangement="early_ascent", d=d, sigma_mu=0.05, sigma_w=0.05, sigma_y=2)
    task = {"kind": "fixed_task", "mu_group": 1, "w_group": 2}
    facts = diagnosis(world, task)
    assert facts["retrieved_group"] == 1 and facts["ascends"]
    assert 4 <= facts["peak_k"] <= 26 and 32 < facts["recovery_k"] < 100
    assert crossover is None or facts["crossover_k"] == pytest.approx(crossover, rel=0.04)
    assert "Risk ascends" in facts["summary"]
    assert measured("weight", world, task=task, k=32, count=20_000)[0]["weight_1"] == pytest.approx(
        weight, abs=1e-3
    )


def test_the_best_k_under_biased_labels():
    facts = diagnosis(tetrahedron(1 / 81), NEAR_GROUP_1, target=1)
    assert 12 <= facts["best_k"] <= 22 < facts["rebound_k"] + 6
    assert facts["best_risk"].value == pytest.approx(0.0115, rel=0.25)


def test_a_finite_pool_never_learns_and_unbiased_labels_never_hurt():
    facts = diagnosis(tetrahedron(0), {"kind": "fixed_task", "mu_group": 2, "w_group": 2}, target=2)
    assert (facts["retrieved_group"], facts["ascends"], facts["rebounds"]) == (2, 0, 0)
    assert "crossover_k" not in facts and "does not overtake" in facts["summary"]


def test_ridge_against_bayes_in_six_dimensions():
    world = LinearMixture(arrangement="basis", d=6, delta=1 / 81)
    prompts = prompts_for(world, kind="prior", label_noise=False, k=[1, 5, 8], count=40_000)
    risks = [
        [
            e.value
            for e in score(
                prompts.blocks(0, "sequences"), predict, [load("metrics", "risk")], {}
            ).values()
        ]
        for predict in (Engine(world).predict, load("predictors", "ridge").build(Setup()))
    ]
    assert risks[0] == pytest.approx([0.46, 0.12, 0.077], rel=0.06)
    x, _, clean = world.sample(Draws(1), 40_000, 6)
    shortest = (np.linalg.pinv(x[:, :5]) @ clean[:, :5, None])[..., 0]
    at_five = (((shortest * x[:, 5]).sum(axis=1) - clean[:, 5]) ** 2).mean()
    assert risks[1][:2] == pytest.approx([1.4, at_five], rel=0.08) and risks[1][2] < 1e-8
