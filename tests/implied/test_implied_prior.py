"""The prior that predictions imply: its model, what it recovers, and what it admits."""

from pathlib import Path

import numpy as np
import pytest
from examples import EXPERIMENT, random_world
from in_process import curve, pending, prepare, run_study, write_study
from pytest import approx

import dualicl
from dualicl.core.errors import StudyError
from dualicl.implied import refits
from dualicl.implied.linear_mixture import centre_distance
from dualicl.implied.linear_model import Prior, Response, Rows
from dualicl.store import tables

WORLD = dualicl.LinearMixture(**EXPERIMENT["world"])


@pytest.fixture(autouse=True)
def few_refits(monkeypatch):
    """They take most of the time, and have tests of their own."""
    monkeypatch.setattr(refits, "REFITS", 2)


def bayes(world, x, y):
    laws = [dualicl.posterior(world, x[:, : k + 1], y[:, :k]) for k in range(x.shape[1])]
    return np.stack([law.prediction for law in laws], axis=1)


def test_the_model_is_the_posterior_mean_and_its_jacobian_its_derivative():
    world = random_world(np.random.default_rng(0), 3, 4)
    x, y, _ = dualicl.sample(world, 6, 7)
    ks = np.array([0, 2, 6])
    rows = Rows.of(x, y, ks, bayes(world, x, y)[:, ks])
    scales = np.log([world.sigma_x**2, world.sigma_y**2, world.delta_mu, world.delta_w])
    prior = Prior(np.log(world.weights), *world.centres, scales)
    assert Response(prior, rows).residuals == approx(0, abs=1e-10)
    slopes = [
        np.subtract(
            *(Response(prior.like(prior.flat() + s), rows).residuals for s in (step, -step))
        )
        for step in 1e-6 * np.eye(len(prior.flat()))
    ]
    assert Response(prior, rows).jacobian() == approx(np.array(slopes) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(("d", "groups"), [(1, 3), (2, 1), (2, 5), (3, 2), (4, 4)])
def test_bayes_gives_its_prior_away(d, groups):
    rng = np.random.default_rng(10 * d + groups)
    world = random_world(rng, d, groups, sigma_w=0.2, sigma_mu=0.3)
    x, y, _ = dualicl.sample(world, 200, 12)
    predictions, y[:, -1] = bayes(world, x, y), np.nan
    found = dualicl.implied_prior(x, y, predictions)
    assert (found.world.groups, found.unexplained) == (groups, approx(0, abs=1e-8))
    assert centre_distance(found.world, world) < 1e-3
    assert found.world.weights == approx(sorted(world.weights, reverse=True), abs=1e-3)
    assert found.world.delta_w == approx(world.delta_w, rel=1e-2)
    assert found.world.sigma_x == approx(world.sigma_x, rel=0.05)
    # It is a world like any other, and predicts alike on prompts of another kind.
    x, y = rng.normal(size=(20, 5, d)), rng.normal(size=(20, 5))
    assert bayes(found.world, x, y) == approx(bayes(world, x, y), abs=1e-3)
    assert any("scale and a position" in text for text in found.unidentified) == (
        1 < groups <= d + 1
    )


def test_it_finds_the_predictors_prior_and_not_the_prompts_in_any_units():
    believed = dualicl.LinearMixture(
        mu=[[0, 1], [1, 0], [0, -1]], w=[[2, 0], [0, 0], [-1, 1]], delta=0.1
    )
    x, y, _ = dualicl.sample(WORLD, 200, 10)
    found = dualicl.implied_prior(1e4 * x, 1e-3 * y[:, :-1], 1e-3 * bayes(believed, x, y)).world
    assert np.sort(1e7 * np.array(found.w), axis=0) == approx(np.sort(believed.w, axis=0), abs=1e-3)


@pytest.mark.slow
def test_noise_is_unexplained_and_adds_no_group():
    x, y, _ = dualicl.sample(WORLD, 400, 8)
    exact = bayes(WORLD, x, y)
    found = dualicl.implied_prior(
        x, y, exact + np.random.default_rng(0).normal(0, exact.std() / 3, y.shape)
    )
    assert found.world.groups == 2 and "fully" in found.summary
    assert found.unexplained == approx(0.1, abs=3 * found.unexplained_stderr)
    assert dualicl.implied_prior(x, y, exact, groups=1).unexplained > 0.2
    assert dualicl.implied_prior(x, y, exact, groups=3).world.groups == 3


@pytest.mark.parametrize(
    "rule", [lambda x, y: np.sin(5 * x[..., 0]), lambda x, y: np.roll(y, 1, 1)]
)
def test_most_is_unexplained_where_there_is_no_prior(rule):
    x, y, _ = dualicl.sample(WORLD, 120, 8)
    found = dualicl.implied_prior(x, y, rule(x, y))
    assert found.unexplained > 0.5 and found.summary.startswith("Most is unexplained")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y, p: (x[0], y, p), "x must have shape"),
        (lambda x, y, p: (x, y[:, :2], p), "y must have shape"),
        (lambda x, y, p: (x, y, p.T), "predictions must have shape"),
        (lambda x, y, p: (x, y, p * np.nan), "predictions holds NaN"),
        (lambda x, y, p: (x, y, 0 * p), "^the predictions do not vary"),
        (lambda x, y, p: (x[:9], y[:9], p[:9]), "at least 20 prompts"),
        (lambda x, y, p: (x, y, p, 0), "groups: must be greater than 0"),
        (lambda x, y, p: (x, y, p, 99), "past the limit of 24"),
        (lambda x, y, p: (np.tile(x, 20), y, p), "40 dimensions are past the limit"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    x, y, clean = dualicl.sample(WORLD, 40, 5)
    with pytest.raises(ValueError, match=message):
        dualicl.implied_prior(*change(x, y, clean))


@pytest.mark.slow
def test_the_stage_fits_each_snapshot_and_is_cached():
    net = {
        "kind": "transformer",
        "steps": 12,
        "context": 6,
        "snapshots": "epochs",
        "batch_size": 16,
    }
    experiment = {"world": EXPERIMENT["world"], "predictors": {"bayes": "bayes", "net": net}}
    experiment["prompts"] = {"kind": "prior", "k": {"to": 5}, "count": 100}
    write_study(experiment)
    run_study()
    write_study(experiment | {"implied_prior": {"of": ["bayes", "net"], "groups": 2}})
    assert not pending() and [job.stage for job in prepare().pending()].count("implied") == 3
    run_study()
    assert curve("bayes", "prior_w_distance")[0] < 1e-3
    rows = tables.read(Path("results/mine"), "priors")
    assert {row["step"] for row in rows if row["series"] == "net"} == {4, 8, 12}
    assert [r["weight"] for r in rows if r["series"] == "bayes"] == approx(
        [0.7, 0.3, 0.3, 0.7], abs=1e-3
    )
    for row in (row for row in rows if row["prior"] == "implied"):
        assert 0 <= row["weight_low"] <= row["weight"] <= row["weight_high"] <= 1
        assert row["gain"] == approx(row["true_unexplained"] - row["unexplained"])
    report = Path("results/report.html").read_text(encoding="utf-8")
    assert "those of Bayes with 2 groups" in report and "The true prior leaves" in report
    write_study(experiment | {"implied_prior": {"of": "net", "groups": 2}})
    assert "implied" not in {job.stage for job in prepare().pending()}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"implied_prior": "bays"}, "implied_prior: no predictor 'bays'; did you mean 'bayes'"),
        ({"prompts": {"kind": "prior", "count": 5}}, "implied_prior: .* at least 20 prompts"),
        ({"prompts": {"kind": "prior", "form": "statistics"}}, "implied_prior: needs whole"),
        ({"world": {"kind": "markov_mixture", "symbols": 7, "alpha": 1}}, "limit of 36 entries"),
        ({"implied_prior": {"of": "bayes", "discount": True}}, "discount: is fitted only to"),
    ],
)
def test_planning_refuses(keys, message):
    write_study({"world": EXPERIMENT["world"], "prompts": "prior", "implied_prior": "bayes"} | keys)
    with pytest.raises(StudyError, match=message):
        prepare()
