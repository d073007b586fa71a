"""Full covariances and noises per group: what is drawn, what is refused, and what still applies."""

import dense
import numpy as np
import pytest
import torch
from examples import EXPERIMENT, planned, prompts_for, study
from pytest import approx

import dualicl
from dualicl.core.errors import StudyError
from dualicl.core.loader import load
from dualicl.core.spec import plain
from dualicl.evaluation.diagnosis import diagnose
from dualicl.training.batches import DeviceDraws

CENTRES = {"mu": [[9, 0], [-9, 0]], "w": [[0, 1], [1, -1]], "weights": [0.3, 0.7]}
GENERAL = CENTRES | {
    "cov_mu": [[[0.25, 0.25], [0.25, 0.25]], [[0.5, 0], [0, 0]]],
    "cov_w": [[[1, -0.5], [-0.5, 0.5]], [[0.04, 0.08], [0.08, 0.16]]],
    "cov_x": [[[2, 0.6], [0.6, 0.5]], [[0.3, -0.2], [-0.2, 1]]],
    "sigma_y": [0.5, 2],
}


@pytest.mark.parametrize("on_device", [False, True])
def test_each_group_is_drawn_with_its_own_spreads(on_device):
    world = dualicl.LinearMixture(**GENERAL)
    drawn = dualicl.sample(world, 40_000, 3)
    if on_device:
        drawn = world.sample(DeviceDraws(torch.device("cpu")), 40_000, 3)
    x, y, clean = (np.asarray(part, dtype=float) for part in drawn)
    w = (np.linalg.pinv(x) @ clean[..., None])[..., 0]
    for m, own in enumerate([x[:, 0, 0] > 0, x[:, 0, 0] < 0]):
        of_mu, of_x = np.array(GENERAL["cov_mu"][m]), np.array(GENERAL["cov_x"][m])
        expected = np.kron(np.ones((3, 3)), of_mu) + np.kron(np.eye(3), of_x)
        assert own.mean() == approx(GENERAL["weights"][m], abs=0.01)
        assert np.cov(x[own].reshape(-1, 6).T) == approx(expected, abs=0.09)
        assert np.cov(w[own].T) == approx(np.array(GENERAL["cov_w"][m]), rel=0.06)
        assert (y - clean)[own].std() == approx(GENERAL["sigma_y"][m], rel=0.02)


def test_a_designed_sample_of_a_general_prior_has_the_risk_of_sequences():
    keys = {key: GENERAL[key] for key in ("w", "weights", "cov_mu", "cov_w")}
    world = dualicl.LinearMixture(**keys, mu=[[1, 0], [-1, 0]], sigma_x=0.7, sigma_y=1.3)
    designed, drawn = (
        dualicl.risk_curve(world, {"kind": "prior", "k": [0, 2, 9], "count": 30_000, "form": form})
        for form in ("statistics", "sequences")
    )
    assert (
        np.abs(designed.value - drawn.value) < 4 * np.hypot(designed.stderr, drawn.stderr)
    ).all()


def test_an_isotropic_world_is_one_however_it_is_written():
    plainly = dualicl.LinearMixture(**CENTRES, sigma_mu=0, sigma_w=0.5, sigma_x=2, sigma_y=3)
    at_length = {"cov_mu": np.zeros((2, 2)), "cov_w": [np.eye(2) / 4] * 2, "sigma_x": [2, "4/2"]}
    assert dualicl.LinearMixture(**CENTRES, **at_length, sigma_y=[3, 3]) == plainly
    assert plainly.is_isotropic


def test_delta_copies_the_noises_and_changes_replace_either_form():
    world = dualicl.LinearMixture(**CENTRES, delta=1 / 4, cov_x=[[4, 2], [2, 4]], sigma_y=[1, 2])
    assert (world.cov_mu, world.sigma_w) == (((1, 0.5), (0.5, 1)), (0.5, 1))
    assert load("worlds", plain(world)) == world
    changed = load("worlds", world.changed({"sigma_mu": 1, "cov_w": [[1, 0], [0, 2]]}))
    assert (changed.cov_mu, changed.sigma_w, changed.cov_x) == (None, None, world.cov_x)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cov_w": [[1, 0.5], [0.4, 1]]}, r"cov_w: is not symmetric: row 1, column 2 is 0.5"),
        ({"cov_w": [[1e-12, 2e-12], [2e-12, 1e-12]]}, "cov_w: is not positive semidefinite"),
        ({"cov_w": [[0, 1e-9], [1e-9, 1]]}, "cov_w: is not positive semidefinite"),
        ({"cov_mu": [[[1, 0], [0, 1]], [[-1, 0], [0, 1]]]}, r"cov_mu\[2\]: is not positive semi"),
        ({"cov_x": [[1, 1], [1, 1]]}, "cov_x: is singular"),
        ({"cov_x": [[1]]}, "cov_x: is 1 by 1, but dimension 2"),
        ({"cov_x": [[1, 0], [0]]}, "cov_x: rows are ragged"),
        ({"cov_w": [1, 2]}, "cov_w: expected a d × d matrix"),
        ({"cov_w": [[1, 0], [0, "nan"]]}, r"cov_w\[2\]\[2\]: must be a finite"),
        ({"cov_w": [[[1, 0], [0, 1]]] * 3}, "cov_w: has 3 matrices, but there are 2 groups"),
        ({"cov_w": [[1, 0], [0, 1]], "sigma_w": 1}, "cov_w: stands in for sigma_w"),
        ({"sigma_y": [1]}, "sigma_y: has 1 values, but there are 2 groups"),
        ({"sigma_y": [1, 0]}, r"sigma_y\[2\]: must be greater than 0"),
        ({"sigma_mu": None}, "sigma_mu: missing"),
        (
            {"mu": [[0, 0]] * 300, "w": [[0, 0]] * 300, "weights": None, "cov_w": [[1, 0], [0, 2]]},
            "cov_w: is limited to worlds of 256",
        ),
    ],
)
def test_bad_spreads_are_refused_with_their_key(tmp_path, keys, message):
    replaced = {key.replace("cov", "sigma") for key in keys}
    world = {key: value for key, value in EXPERIMENT["world"].items() if key not in replaced}
    with pytest.raises(StudyError, match=f"world.{message}"):
        planned(tmp_path, study({"world": world | keys}))


def test_a_theorem_says_that_it_needs_isotropy():
    task = {"kind": "fixed_task", "mu_group": 1, "w_group": 2, "k": [0, 4], "tau_y": 1}
    found = dualicl.bound_curve(dualicl.LinearMixture(**GENERAL), task, "theorem_5_1")
    assert not len(found.k) and "isotropic" in next(iter(found.unmet))


@pytest.mark.parametrize("sigma_y", [2, [2, 2.5]])
def test_the_diagnosis_finds_an_ascent_with_statistics_or_sequences(sigma_y):
    world = dualicl.LinearMixture(
        mu=[[1, 0], [-1, 0]],
        w=[[0, -1], [0, 1]],
        sigma_mu=0.05,
        cov_w=[[0, 0], [0, 0.04]],
        sigma_y=sigma_y,
    )
    task = prompts_for(world, kind="fixed_task", mu_group=1, w_group=2, count=2000)
    facts = diagnose(world, task, None, 0)
    assert (facts["retrieved_group"], facts["ascends"]) == (1, 1)
    assert facts["peak_k"] < facts["recovery_k"] < 1000


@pytest.mark.parametrize("seed", range(3))
def test_bayes_is_calibrated_on_its_own_prior(seed):
    world = dense.random_general_world(np.random.default_rng(seed), 3, 3)
    prompts = {"kind": "prior", "k": [0, 1, 6], "count": 8000}
    for level in (30, 90):
        found = dualicl.risk_curve(world, prompts, metric=f"coverage_{level}", seed=seed)
        assert (np.abs(found.value - level / 100) < 4 * found.stderr).all()
