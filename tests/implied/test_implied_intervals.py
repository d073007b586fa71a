"""An implied prior's intervals, against fits on new prompts; and the true prior beside the fit."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from workspaces import ROOT

import dualicl
from dualicl.figures.implied_prior import ImpliedPrior
from dualicl.implied import refits
from dualicl.results.opening import open_results

SYMMETRIC = {"mu": [[0.8], [-0.8]], "w": [[1.5], [-1.5]], "sigma_w": 0.4}
COIN = dualicl.MarkovMixture(order=0, alpha=[[[3, 2]]])


def bayes(world, x, y):
    laws = [dualicl.posterior(world, x[:, : k + 1], y[:, :k]) for k in range(x.shape[1])]
    return np.stack([law.prediction for law in laws], axis=1)


def near_bayes(world, seed, stray, prompts=120, **keys):
    x, y, _ = dualicl.sample(world, prompts, 6, seed)
    exact = bayes(world, x, y)
    errors = np.cos(3 * x.cumsum(axis=1).sum(axis=2))
    return dualicl.implied_prior(x, y, exact + stray * exact.std() * errors, **keys)


def laws_of(world, y):
    return np.stack([dualicl.posterior(world, y[:, :k]).prediction for k in range(y.shape[1])], 1)


def share_within(interval, values):
    return np.mean([(interval.low <= value) & (value <= interval.high) for value in values])


@pytest.mark.slow
@pytest.mark.parametrize(("sigma_mu", "is_identified"), [(0.2, True), (6, False)])
def test_the_weights_interval_covers_fits_on_new_prompts(sigma_mu, is_identified, monkeypatch):
    """Where the inputs spread widely, a group's weight trades against the length of its mu."""
    world = dualicl.LinearMixture(**SYMMETRIC, sigma_mu=sigma_mu)
    found = near_bayes(world, 0, 0.15, groups=2, true_prior=world)
    monkeypatch.setattr(refits, "REFITS", 1)
    others = [near_bayes(world, seed, 0.15, groups=2).world for seed in range(1, 7)]
    side = np.sign(found.world.w[0][0])
    same = [np.argsort(-side * np.ravel(other.w)) for other in others]
    for key in ("weights", "w"):
        values = [np.array(getattr(o, key))[order] for o, order in zip(others, same, strict=True)]
        assert share_within(found.intervals[key], values) >= 0.8
    _, low, high = found.intervals["weights"]
    assert (high[0] - low[0] < 0.3) == is_identified and low[0] < 0.5 < high[0]
    assert "not shown to be better than the true prior" in found.summary


def test_the_band_of_a_density_covers_fits_on_new_prompts_and_stays_above_0(monkeypatch):
    def fit(seed):
        _, y, _ = dualicl.sample(COIN, 80, 6, seed)
        laws = laws_of(COIN, y) * np.exp(np.random.default_rng(seed).normal(0, 0.1, (80, 6, 2)))
        return dualicl.implied_chains(y, laws / laws.sum(axis=2, keepdims=True), true_prior=COIN)

    found = fit(0)
    monkeypatch.setattr(refits, "REFITS", 1)
    band = found.intervals["density"]
    assert share_within(band, [fit(seed).intervals["density"].value for seed in (1, 2, 3)]) > 0.8
    assert band.low.min() >= 0 and np.median(band.high - band.low) < 0.5
    gain = found.measures["prior_gain_over_truth"]
    assert gain.stderr < found.unexplained_stderr and abs(gain.value) < 3 * gain.stderr


def test_the_true_priors_share_is_its_own_misfit_even_if_it_is_not_isotropic():
    centres = {"mu": [[0, 0]], "w": [[1, -1]], "sigma_mu": 0.5}
    truth = dualicl.LinearMixture(**centres, cov_w=[[4, 0], [0, 0.01]])
    believed = dualicl.LinearMixture(**centres, sigma_w=0.5)
    x, y, _ = dualicl.sample(truth, 600, 4)
    predictions = bayes(believed, x, y)
    found = dualicl.implied_prior(x, y, predictions, true_prior=truth)
    share = found.measures["prior_unexplained_by_truth"]
    expected = np.mean((bayes(truth, x, y) - predictions) ** 2) / predictions.var()
    assert share.value == approx(expected, abs=3 * share.stderr) and share.stderr < expected / 3
    assert "The true prior leaves" in found.summary and "not shown" not in found.summary


def test_a_models_small_errors_are_not_reported_as_further_groups(monkeypatch):
    monkeypatch.setattr(refits, "REFITS", 1)
    world = dualicl.LinearMixture(**SYMMETRIC, sigma_mu=0.2)
    x, y, _ = dualicl.sample(world, 300, 6)
    exact = bayes(world, x, y)
    found = dualicl.implied_prior(x, y, 0.9 * exact + 0.2 * np.tanh(exact))
    assert found.by_groups[2] * 0.8 > min(found.by_groups.values()) and found.world.groups == 2


@pytest.mark.parametrize("is_single_k", [True, False])
def test_weights_that_predictions_do_not_fix_may_have_any_value(is_single_k):
    """Every refit would agree on them all the same."""
    far = {} if is_single_k else {"mu": [[12], [-12]]}
    world = dualicl.LinearMixture(**SYMMETRIC | far, sigma_mu=0.2)
    x, y, _ = dualicl.sample(world, 120, 3)
    predictions = bayes(world, x, y)
    found = dualicl.implied_prior(x, y, predictions[:, -1] if is_single_k else predictions, 2)
    _, low, high = found.intervals["weights"]
    assert (low.tolist(), high.tolist()) == ([0, 0], [1, 1])


def test_a_true_prior_of_another_shape_is_refused():
    x, y, clean = dualicl.sample(dualicl.LinearMixture(arrangement="tetrahedron", delta=1), 40, 4)
    with pytest.raises(ValueError, match="true_prior must be a LinearMixture with d = 3"):
        dualicl.implied_prior(x, y, clean, true_prior=COIN)
    with pytest.raises(ValueError, match="MarkovMixture of 2 symbols with order = 1"):
        dualicl.implied_chains(
            np.zeros((30, 4)), np.full((30, 4, 2), 0.5), order=1, true_prior=COIN
        )


@pytest.mark.parametrize("stored", ["distributions-1", "priors-2", "priors-3"])
def test_a_table_of_any_release_is_drawn_with_equal_axes_or_from_0(stored):
    figure = ImpliedPrior().draw(open_results(Path(ROOT, "tests", "fixtures", stored)))
    axes = figure.axes[0]
    assert axes.get_aspect() == 1 or axes.get_ylim()[0] == 0
