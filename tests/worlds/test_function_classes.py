"""The function classes, their shifted prompts and the probes, against their known laws."""

import numpy as np
import pytest
import torch
from in_process import curve, refusal, run_study, write_study

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.errors import JobError
from dualicl.core.loader import load
from dualicl.core.prediction import PointPrediction
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.training.batches import DeviceDraws

LINEAR = {"kind": "linear_functions", "d": 4, "sigma_w": 1.5}
SPARSE = LINEAR | {"sparsity": 2}
TREES = {"kind": "decision_trees", "d": 4, "depth": 3}
RELU = {"kind": "relu_networks", "d": 4, "hidden": 7}


def assert_mean(samples, expected):
    samples = np.asarray(samples, dtype=float)
    error = samples.std(axis=0) / len(samples) ** 0.5
    assert (abs(samples.mean(axis=0) - expected) <= 4.5 * error + 1e-9).all()


@pytest.mark.parametrize("on_torch", [False, True])
@pytest.mark.parametrize(("given", "variance"), [(LINEAR, 9), (SPARSE, 4.5), (TREES, 1), (RELU, 4)])
def test_labels_have_the_variance_that_normalises_them(given, variance, on_torch):
    world = load("worlds", given | {"sigma_y": 0.7})
    draws = DeviceDraws(torch.device("cpu")) if on_torch else Draws(0)
    _, y, clean = (np.asarray(part)[:, 1] for part in world.sample(draws, 20_000, 2))
    assert world.label_variance == variance
    assert_mean(clean**2, variance)
    assert_mean((y - clean) ** 2, 0.49)


def test_a_sparse_support_is_uniform_within_the_live_dimensions():
    sample = load("worlds", SPARSE).sample_live(Draws(0), 3000, 6, 3)
    assert not sample.x[..., 3:].any()
    support = abs(np.linalg.pinv(sample.x) @ sample.y[..., None])[..., 0] > 1e-9
    assert (support.sum(axis=1) == 2).all()
    assert_mean(support, [2 / 3, 2 / 3, 2 / 3, 0])


def test_two_inputs_share_a_leaf_as_often_as_their_signs_imply():
    x = np.array([[1.0, 2, -1, 3], [5, 0.1, -2, 1], [1, 2, 1, 3], [-1, -2, -1, 3]])
    y = load("worlds", TREES).sample_functions(Draws(0), 20_000, 4)(np.tile(x, (20_000, 1, 1)))
    # Each of the three tests on the way must pick a coordinate on which the signs agree.
    assert_mean(y[:, 1:] == y[:, :1], [1, (3 / 4) ** 3, (1 / 2) ** 3])


def test_relu_networks_have_the_arc_cosine_kernel():
    angle = 2.0
    x = np.array([[2.0, 0, 0, 0], [np.cos(angle), np.sin(angle), 0, 0]])
    y = load("worlds", RELU).sample_functions(Draws(0), 50_000, 4)(np.tile(x, (50_000, 1, 1)))
    assert_mean(y[:, 0] * y[:, 1], 2 * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / np.pi)


def shifted(shift, world=LINEAR, **keys):
    return load("prompts", {"kind": "shifted", "world": world, "shift": shift, **keys})


@pytest.mark.parametrize(
    ("shift", "spectrum"),
    [("skewed_covariance", [1 / 16, 1 / 9, 1 / 4, 1]), ("half_subspace", [0, 0, 1, 1])],
)
def test_a_covariance_has_its_spectrum_at_trace_d_in_a_random_basis(shift, spectrum):
    x = shifted(shift).sample(Draws(0), 2, 50_000).x
    covariances = x.transpose(0, 2, 1) @ x / 50_000
    expected = 4 * np.array([spectrum] * 2) / sum(spectrum)
    np.testing.assert_allclose(np.linalg.eigvalsh(covariances), expected, rtol=0.03, atol=1e-9)
    assert abs(covariances[0] - covariances[1]).max() > 0.2


def test_each_prompt_keeps_to_an_orthant_of_its_own():
    signs = np.sign(shifted("one_orthant").sample(Draws(0), 500, 5).x)
    assert (signs == signs[:, :1]).all()
    assert len(np.unique(signs[:, 0], axis=0)) == 16


@pytest.mark.parametrize("world", [LINEAR, TREES, RELU])
@pytest.mark.parametrize("shift", ["scaled_inputs", "scaled_function", "noisy_labels"])
def test_a_shift_knows_the_variance_of_its_labels(shift, world):
    source = shifted(shift, world, by=3)
    assert_mean(source.sample(Draws(0), 20_000, 1).clean ** 2, source.label_variance)


def test_noisy_labels_keep_the_size_that_they_had_in_training():
    _, y, clean = shifted("noisy_labels", LINEAR | {"sigma_y": 1}, by=2).sample(Draws(0), 50_000, 1)
    assert_mean(y**2, 10)
    assert_mean((y - clean) ** 2, 5 * 10 / 14)


def measured(metric, predict, source, seed=5):
    context = Context(world=source.world, prompts=source)
    metrics = [load("metrics", {"prompts": source.count - 1} | metric, context)]
    return score(source.blocks(5, "sequences"), predict, metrics, {}, seed)


def assert_estimate(estimate, expected):
    assert abs(estimate.value - expected) <= 4.5 * estimate.stderr + 1e-9


LEAST_SQUARES = load("predictors", "least_squares").build(Setup())


def test_least_squares_has_its_known_risk_on_each_shifted_query():
    # More prompts than one block holds, so that the second block's functions are found too.
    source = shifted("one_orthant", k=[0, 1, 3, 4], count=5200)
    found = measured({"kind": "shifted_queries"}, LEAST_SQUARES, source)
    for k in (0, 1, 3):
        assert_estimate(found["free_query_risk", k], 1 - k / 4)
        assert_estimate(found["orthogonal_query_risk", k], 1)
    assert_estimate(found["repeated_query_risk", 1], 0)
    assert_estimate(found["free_query_risk", 4], 0)
    assert found["free_query_risk", 4].n == 5199
    assert not {("orthogonal_query_risk", 4), ("repeated_query_risk", 0)} & found.keys()


def test_query_scaling_sees_a_constant_offset_shrink_along_the_ray():
    def offset(prompts):
        return (PointPrediction(answer.mean + 3) for answer in LEAST_SQUARES(prompts))

    source = shifted("none", k=[2], count=20)
    found = measured({"kind": "query_scaling", "factors": ["-1/3", 2]}, offset, source)
    assert found["scaled_query_gap_-1/3", 2].value == pytest.approx(9)
    assert found["scaled_query_gap_2", 2].value == pytest.approx(1 / 4)


def test_the_gradient_is_taken_at_the_query_and_compared_with_both_weights():
    source = load("prompts", {"kind": "prior", "world": LINEAR, "k": [1, 4], "count": 2000})
    found = measured({"kind": "gradient_alignment"}, LEAST_SQUARES, source)
    assert_estimate(found["gradient_cosine_projected_w", 1], 1)
    assert_estimate(found["gradient_cosine_w", 1], 4 / (3 * np.pi))  # E|u_1| on the 3-sphere
    assert_estimate(found["gradient_cosine_w", 4], 1)

    def squared(prompts: Sequences):
        return (PointPrediction(answer.mean**2) for answer in LEAST_SQUARES(prompts))

    # The gradient of (w·x)² is w times the sign of the query's label.
    (block,) = source.blocks(5, "sequences")
    found = measured({"kind": "gradient_alignment"}, squared, source)
    signs = np.sign(block.clean[1][:-1])
    assert found["gradient_cosine_w", 4].value == pytest.approx(signs.mean())


def test_a_probe_refuses_prompts_whose_functions_it_cannot_find():
    with pytest.raises(JobError, match="not drawn from"):
        measured({"kind": "shifted_queries"}, LEAST_SQUARES, shifted("none", count=5), seed=6)


def test_a_study_normalises_by_the_prompts_and_not_by_the_world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prompts = {"kind": "shifted", "shift": "scaled_inputs", "by": 3, "k": [0, 2], "count": 4000}
    metrics = ["normalised_risk", "shifted_queries"]
    write_study({"world": LINEAR, "prompts": prompts, "metrics": metrics}, seed=3)
    run_study()
    assert curve("bayes", "normalised_risk") == pytest.approx([1, 0.5], rel=0.15)
    assert curve("bayes", "repeated_query_risk") == pytest.approx([0])


MIXTURE = {"kind": "linear_mixture", "arrangement": "cube", "delta": 1}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"world": LINEAR | {"sparsity": 5}}, "d is only 4"),
        (
            {"world": LINEAR | {"d": 20, "sparsity": 4}, "predictors": {"b": "bayes"}},
            "no posterior",
        ),
        ({"prompts": {"kind": "shifted", "shift": "scaled_inputs"}}, "needs its factor"),
        ({"prompts": {"kind": "shifted", "shift": "one_orthant", "by": 2}}, "means nothing"),
        ({"world": MIXTURE, "prompts": {"kind": "shifted", "shift": "none"}}, "not linear_mixture"),
        ({"world": MIXTURE, "metrics": ["normalised_risk"]}, "is not known"),
        ({"world": MIXTURE, "metrics": ["shifted_queries"]}, "from a function class"),
        ({"world": TREES, "metrics": ["gradient_alignment"]}, "needs linear_functions"),
        ({"metrics": [{"kind": "query_scaling", "factors": [0]}]}, "not 0"),
    ],
)
def test_a_mistake_is_named_at_planning(changes, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study({"world": LINEAR, "prompts": "prior", "predictors": {"a": "averaging"}} | changes)
    assert cause in refusal("plan", "study.yaml")
