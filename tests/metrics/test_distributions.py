"""The scores of a whole law, and the tests that need no prior."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from examples import EXPERIMENT, random_world
from in_process import prepare, run_study, write_study
from pytest import approx
from scipy.integrate import quad
from scipy.stats import norm

import dualicl
from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.errors import JobError, StudyError
from dualicl.core.gaussian_mixture import Components, GaussianMixture
from dualicl.core.loader import load
from dualicl.core.prediction import Categorical
from dualicl.core.setup import Setup
from dualicl.metrics.order_sensitivity import _by_excursions

WORLD = dualicl.LinearMixture(**EXPERIMENT["world"])
COINS = dualicl.MarkovMixture(order=0, alpha=[[[8, 2]], [[2, 5]]], weights=[0.6, 0.4])
CHAINS = dualicl.MarkovMixture(order=2, alpha=np.random.default_rng(0).uniform(0.3, 3, (2, 9, 3)))
PRIOR = {"kind": "prior", "k": [0, 1, 5, 12], "count": 6000}


def mixture(rng, count, prompts):
    parts = rng.dirichlet(np.ones(count)), rng.normal(size=count), rng.uniform(0.4, 2, count)
    weights, means, variances = (np.repeat(part[:, None], prompts, axis=1) for part in parts)
    law = GaussianMixture.of(Components(np.log(weights), means, variances))
    return law, lambda y: parts[0] @ norm.pdf(y, parts[1], parts[2] ** 0.5)


@pytest.mark.parametrize(("count", "tolerance"), [(1, 1e-4), (4, 1e-4), (30, 3e-3)])
def test_the_divergence_is_the_integral(count, tolerance):
    rng = np.random.default_rng(count)
    (ours, p), (theirs, q) = mixture(rng, count, 10_000), mixture(rng, 3, 10_000)
    integral, _ = quad(lambda y: p(y) * np.log(p(y) / q(y)), -12, 12)
    assert ours.divergence(theirs).mean() == approx(integral, rel=tolerance)


@pytest.mark.parametrize("spike", [0, 0.35])
@pytest.mark.parametrize("swapped", [False, True])
def test_a_narrow_peak_does_not_bias_the_divergence(spike, swapped):
    grid, laws = np.linspace(-9, 9, 90_001), []
    for parts in (([1], [0], [1]), ([0.8, 0.2], [0, spike], [1, 0.01]))[:: -1 if swapped else 1]:
        weights, means, variances = (np.tile(np.array(p, float)[:, None], 2000) for p in parts)
        laws.append(GaussianMixture.of(Components(np.log(weights), means, variances)))
    p, q = (Components(*(c[:, :1] for c in law.components)).log_density(grid) for law in laws)
    assert laws[0].divergence(laws[1]).mean() == approx(np.exp(p) @ (p - q) / 5000, rel=0.01)


def test_a_figure_across_a_sweep_takes_the_last_k_that_was_measured():
    panels = {
        "kind": "across",
        "along": "world.sigma_y",
        "panels": [{"metric": "martingale_drift"}],
    }
    keys = {"metrics": "martingale", "sweep": {"world.sigma_y": [1, 2]}}
    keys["figures"] = {"default": panels, "last": panels | {"k": 12}}
    write_study({"world": EXPERIMENT["world"], "prompts": PRIOR | {"count": 20}} | keys)
    run_study()
    assert len({path.read_bytes() for path in Path("results/mine").glob("*.png")}) == 2


def test_a_class_that_is_ruled_out_costs_nothing_or_everything():
    with np.errstate(divide="ignore"):
        sure, wide = (Categorical(np.log([[p], [1 - p], [0]])) for p in (1, 0.25))
    assert (sure.divergence(wide)[0], wide.divergence(sure)[0]) == (approx(np.log(4)), np.inf)
    with pytest.raises(JobError, match="at k = 0 is infinite"):
        dualicl.risk_curve(COINS, PRIOR, lambda x, y: np.eye(2)[0 * y], metric="log_loss")


def test_a_categorical_law_covers_its_own_draws_exactly_with_ties():
    shares, levels = np.array([0.2, 0.5, 0.2, 0.1, 0]), np.array([0.1, 0.5, 0.75, 0.99])
    with np.errstate(divide="ignore"):
        law = Categorical(np.log(np.tile(shares[:, None], 5)))
    covered = law.coverage(np.arange(5), levels)
    assert covered @ shares == approx(levels)
    assert covered[1] == approx([0, 1, 0, 0, 0])


@pytest.mark.parametrize("form", ["statistics", "sequences"])
@pytest.mark.parametrize("tau_y", [0, 2, 5])
def test_the_label_has_the_worlds_noise_whatever_the_examples_have(form, tau_y):
    pool = dualicl.LinearMixture(mu=[[1]], w=[[3]], sigma_mu=0, sigma_w=0, sigma_y=2)
    task = {"kind": "fixed_task", "mu": [1], "w": [3], "tau_y": tau_y, "k": [4], "form": form}
    found = dualicl.risk_curve(pool, task, metric="log_loss")
    assert found.value == approx(norm.entropy(0, 2), abs=4 * found.stderr[0])


def test_an_overconfident_predictor_has_the_scores_that_theory_gives():
    one = random_world(np.random.default_rng(1), 2, 1)
    narrow = {"kind": "bayes", "world": {"sigma_w": one.sigma_w / 2, "sigma_y": one.sigma_y / 2}}

    def score(metric):
        return dualicl.risk_curve(one, PRIOR, narrow, metric=metric).value

    assert score("gap_to_bayes") == approx(0, abs=1e-20)
    assert score("kl_to_bayes") == approx(1.5 - np.log(2))
    assert score("coverage") == approx(2 * norm.cdf(norm.ppf(0.95) / 2) - 1, abs=0.025)


@pytest.mark.parametrize(("world", "rival"), [(WORLD, "shifting_only"), (CHAINS, "ngram")])
def test_on_the_prior_bayes_is_calibrated_and_the_kl_is_the_excess_log_loss(world, rival):
    prompts = PRIOR | {"form": "sequences"}
    own, best = (dualicl.risk_curve(world, prompts, p, metric="log_loss") for p in (rival, "bayes"))
    kl = dualicl.risk_curve(world, prompts, rival, metric="kl_to_bayes").value
    assert (
        np.abs(own.value - best.value - kl) < 4 * (2 * kl / 6000) ** 0.5
    ).all() and kl.min() > 0.005
    covered = dualicl.risk_curve(world, prompts, metric="coverage_60")
    assert (np.abs(covered.value - 0.6) < 4 * covered.stderr).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"metrics": "log_loss", "predictors": {"b": "bayes", "r": "ridge"}},
            "log_loss needs a distribution, which the predictor 'r'",
        ),
        ({"metrics": "coverage", "predictors": {"t": "transformer"}}, "head: distribution"),
        ({"metrics": {"kind": "coverage", "level": 90}}, "level: must be less than 1"),
        (
            {"metrics": "kl_to_bayes", "world": {"kind": "linear_functions", "d": 2}},
            "exact distribution",
        ),
        (
            {
                "metrics": "martingale",
                "world": {"kind": "markov_mixture", "symbols": 2, "alpha": 1},
            },
            "exchangeable",
        ),
        (
            {"predictors": {"t": {"kind": "transformer", "components": 2}}},
            "needs head: distribution",
        ),
        (
            {
                "predictors": {
                    "t": {"kind": "transformer", "head": "distribution", "target": "clean"}
                }
            },
            "target: must be noisy",
        ),
    ],
)
def test_planning_refuses(keys, message):
    write_study({"world": EXPERIMENT["world"], "prompts": PRIOR} | keys)
    with pytest.raises(StudyError, match=message):
        prepare()


@pytest.mark.filterwarnings("ignore:rare prompts")
def test_a_reordered_chain_keeps_its_transitions_and_bayes_its_answer():
    y, rng = dualicl.sample(CHAINS, 50, 30).y, np.random.default_rng(0)
    order = _by_excursions(y, 2, rng.permuted(np.tile(np.arange(30), (50, 1)), axis=1))
    moved = np.take_along_axis(y, order, axis=1)

    def transitions(row):
        return Counter(zip([0, 0, *row], [0, *row], row, strict=False)), row[-2:]

    assert list(map(transitions, moved.tolist())) == list(map(transitions, y.tolist()))
    assert (moved != y).any(axis=1).mean() > 0.5
    assert dualicl.risk_curve(CHAINS, PRIOR, metric="order_sensitivity").value.max() < 1e-25


@pytest.mark.filterwarnings("ignore:rare prompts")
def test_only_bayes_is_a_martingale_and_a_drift_has_its_size():
    def timid(x, y):
        """After one flip it moves up by 0.3 or down by 0.1, though it expects each as often."""
        heads = 0.5 + np.pad(np.where(y[:, :1], 0.3, -0.1), ((0, 0), (1, 0)))
        return np.stack([1 - heads, heads], axis=2)

    first = {"kind": "prior", "k": [0, 1], "count": 50}
    assert dualicl.risk_curve(COINS, first, timid, metric="martingale_drift").value == approx(0.02)
    assert dualicl.risk_curve(COINS, first, timid, metric="martingale_update").value == approx(0.1)
    one_mu = dualicl.LinearMixture(**EXPERIMENT["world"] | {"mu": [[1, 0]] * 2})
    for world, rounding in ((COINS, 1e-25), (one_mu, 1e-5)):
        drift, update = (
            dualicl.risk_curve(world, PRIOR, metric=f"martingale_{part}").value
            for part in ("drift", "update")
        )
        assert len(drift) == 3 and (drift < rounding * update).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "hmm_mixture", "vocabulary": 6, "entities": 2, "properties": 3, "concepts": 2},
        {"kind": "discrete_mixture", "classes": 4, "mu": [0, 2], "w": [1, 3], "weights": [0.3, 0.7]}
        | {"sigma_mu": 0.1, "sigma_x": 0.1, "sigma_y": 0.05},
        {"kind": "tanh_mixture", "mu": [[1], [-1]], "W": [[[1]], [[2]]], "v": [[1], [-1]]}
        | {"weights": [0.3, 0.7], "sigma_mu": 0.5, "sigma_W": 0, "sigma_v": 0.5},
    ],
    ids=lambda keys: keys["kind"],
)
def test_every_mixture_has_the_two_modes(keys):
    """Each mode mixes what worlds of one group predict, after the examples or without them."""
    world = load("worlds", keys)
    x, y, _ = dualicl.sample(world, 5, 4)

    def answer(kind, assumed=world, k=3):
        predictor = load("predictors", {"kind": kind, "world": assumed}, Context(world=world))
        return next(predictor.build(Setup())(Sequences((k,), x[:, 3 - k :], y[:, 3 - k :])))

    full = answer("bayes")
    if world.kind == "hmm_mixture":
        first = answer("bayes", {"concepts": 1}).mean
        second = (full.mean - full.posterior.weights[0] * first) / full.posterior.weights[1]
        before = after = [first, second]
    else:
        alone = [{"weights": weights} for weights in ([1, 0], [0, 1])]
        before, after = ([answer("bayes", one, k).mean for one in alone] for k in (0, 3))
    retrieved = sum(p * law for p, law in zip(full.posterior.weights, before, strict=True))
    assert answer("reweighting_only").mean == approx(retrieved)
    assert answer("shifting_only").mean == approx(np.tensordot(world.shares, after, 1))
