"""The designed sample: its points, and its estimates against plain sequences and closed forms."""

import numpy as np
import pytest
from bound_problems import early_ascent, tetrahedron
from examples import planned, prompts_for, random_world, study
from scipy import stats

import dualicl
from dualicl.core.loader import load
from dualicl.core.moments import Moments
from dualicl.core.noise import BATCHES
from dualicl.core.setup import Setup
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.metrics.retrieval_risk import RetrievalRisk
from dualicl.metrics.risk import Risk
from dualicl.prompts.shared.rotation import Chi
from dualicl.prompts.shared.sobol import COORDINATES, Points, sobol_digits

WORLD = random_world(np.random.default_rng(11), 3, 3, sigma_x=1.4, sigma_y=0.7)
TASK = {"kind": "fixed_task", "mu": [0.7, -1.2, 0.3], "w": [0.5, 1.5, -1]}
SOURCES = {
    "task": TASK | {"tau_x": [1.3, 0, 0.6], "tau_y": 0.8},
    "prior": {"kind": "prior"},
}


def estimates(world, prompts, seed=0, form="statistics", metric=None):
    found = score(prompts.blocks(seed, form), Engine(world).predict, [metric or Risk()], {})
    return list(found.values())


def test_the_unscrambled_points_are_scipys():
    numbers = np.arange(1024)
    digits = sobol_digits(numbers ^ numbers >> 1)  # SciPy goes through them in Gray code
    ours = sum((digits >> place & 1) / 2 ** (place + 1) for place in range(32))
    np.testing.assert_array_equal(ours.T, stats.qmc.Sobol(COORDINATES, scramble=False).random(1024))


def test_each_batch_is_stratified_and_each_point_is_uniform():
    batches = Points(3, 0, 64 * BATCHES).uniform(COORDINATES).reshape(COORDINATES, 64, BATCHES)
    assert (np.sort((64 * batches).astype(int), axis=1) == np.arange(64)[:, None]).all()
    squares = np.tensordot([8, 1], (8 * batches[:2]).astype(int), axes=1)
    assert (np.sort(squares, axis=0) == np.arange(64)[:, None]).all()

    one = np.hstack([Points(seed, 5 * BATCHES, BATCHES).uniform(40) for seed in range(100)])
    assert stats.kstest(one, "uniform", axis=1).pvalue.min() > 0.001 / len(one)
    between = np.corrcoef(np.vstack([one, np.roll(one, 1, axis=1)])) - np.eye(2 * len(one))
    assert np.abs(between).max() < 5 / one.shape[1] ** 0.5


def test_blocks_of_any_size_give_the_same_points():
    parts = [Points(1, first, count).uniform(40) for first, count in ((0, 70), (70, 3), (73, 227))]
    np.testing.assert_array_equal(np.hstack(parts), Points(1, 0, 300).uniform(40))


def test_chi_has_its_law():
    rng, freedom = np.random.default_rng(0), np.array([10**9, 30, 4, 3, 2, 1])
    roots = Chi(rng.normal(size=(7, 300_000)), rng.random((14, 300_000)))(freedom)
    for row, degrees in zip(roots, freedom, strict=True):
        assert stats.kstest(row**2, stats.chi2(degrees).cdf).pvalue > 0.001


def test_groups_get_their_shares():
    world = dualicl.LinearMixture(**WORLD.changed({"sigma_w": 0}))
    (block,) = prompts_for(world, kind="prior", k=[0], count=4096).blocks(0, "statistics")
    shares = [(block.design.w[0] == w[0]).mean() for w in world.w]
    assert shares == pytest.approx(world.shares, abs=0.004)  # plain draws are off by 0.007


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("kind", ["bayes", "ridge", "reweighting_only", "shifting_only"])
def test_estimates_agree_with_plain_sequences(source, kind):
    prompts = prompts_for(WORLD, k=[0, 1, 2, 4, 8, 40], count=60_000, **SOURCES[source])
    keys = {"penalty": 0.7} if kind == "ridge" else {"world": WORLD}
    predict = load("predictors", {"kind": kind, **keys}).build(Setup(seed=0))
    metrics, bayes = [Risk(), RetrievalRisk(world=WORLD, group=2)], {"b": Engine(WORLD).predict}
    designed, plain = (
        score(prompts.blocks(0, form), predict, metrics, bayes, stream=form)
        for form in ("statistics", "sequences")
    )
    for key, ours in designed.items():
        assert abs(ours.value - plain[key].value) <= 4 * np.hypot(ours.stderr, plain[key].stderr)
        if key[0] == "retrieval_risk":  # the spread is still that of single prompts
            assert ours.sd == pytest.approx(plain[key].sd, rel=0.15)


def test_intervals_cover_the_risk_of_least_squares():
    """With centred inputs and k > d + 1 it is τ_y² d / (k - d - 1). Differences and ratios too."""
    ks, predict = (12, 100), load("predictors", "ridge").build(Setup(seed=0))
    task = dualicl.FixedTask(mu=[0, 0], w=[1, -2], tau_x=[0.5, 2], tau_y=1.5, k=ks, count=1000)
    few, many = (1.5**2 * 2 / (k - 3) for k in ks)
    truths, errors = np.array([few, many, few - many, few / many]), []
    for seed in range(300):
        a, b = score(task.blocks(seed, "statistics"), predict, [Risk()], {}).values()
        found = (a, b, a.minus(b), a.over(b))
        errors.append(
            [[e.value for e in found] - truths, [e.noise.half_width(0.025) for e in found]]
        )
    off, reach = np.transpose(errors, (1, 0, 2))
    assert (np.abs(off) < reach).mean(axis=0) == pytest.approx(0.95, abs=0.04)
    assert (np.abs(off.mean(axis=0)) < 4 * stats.sem(off)).all()


@pytest.mark.parametrize(
    ("setting", "gain"),
    [(early_ascent(3, [0, 4, 16, 256]), 20), (tetrahedron(1 / 16, [16, 64, 1024]), 10)],
)
def test_the_variance_is_far_below_that_of_plain_draws(setting, gain):
    for estimate in estimates(*setting):
        assert estimate.sd**2 / estimate.n > gain * estimate.stderr**2


def test_samples_of_one_seed_pair_whatever_their_noise_and_k():
    world, task = tetrahedron(1 / 16, [4], count=5000)
    other = task.model_copy(update={"tau_y": 0.01, "k": (2, 4), "count": 5000})
    assert task.stream(0, "statistics") == other.stream(0, "statistics")
    (a,), (_, b) = estimates(world, task), estimates(world, other)
    assert a.minus(b).stderr < a.stderr / 10


def test_an_evaluation_that_draws_its_prompts_names_their_code(tmp_path):
    jobs = planned(tmp_path, study({"predictors": {"ridge": "ridge"}})).jobs.values()
    (data,), (evaluate,) = ([j for j in jobs if j.stage == s] for s in ("data", "evaluate"))
    assert {name for name in data.code if ".prompts." in name} <= evaluate.code.keys()


def test_a_few_prompts_are_plain_draws():
    world, task = tetrahedron(1 / 16, [0, 1, 20], count=2)
    for seed in range(20):
        for estimate in estimates(world, task, seed):
            assert estimate.value > 0
            assert estimate.stderr == pytest.approx(estimate.sd / 2**0.5)


def test_weighted_moments_are_those_of_the_whole():
    rng = np.random.default_rng(0)
    samples, control, weights = *rng.normal(size=(2, 1000)), rng.random(1000)
    moments = Moments()
    for chunk in np.split(np.arange(1000), [7, 300, 301]):
        moments.add(samples[chunk], weights[chunk], (weights * control)[chunk], is_designed=True)
    mean = np.average(samples - control, weights=weights)
    sums = np.bincount(np.arange(1000) % BATCHES, weights * (samples - control - mean))
    spread = np.cov(samples, aweights=weights, ddof=0) * 1000 / 999
    found = moments.estimate("stream")
    assert (found.value, found.sd**2) == pytest.approx((mean, spread))
    assert found.stderr == pytest.approx(sums.std(ddof=1) * BATCHES**0.5 / weights.sum())
    assert found.noise.half_width() == pytest.approx(found.stderr)


def test_a_control_that_adds_noise_is_dropped():
    """The weights switch sharply with the query, so Bayes is far from linear in it."""
    world = dualicl.LinearMixture(
        mu=[[-1], [0], [1]], w=[[1], [-1], [1]], sigma_x=0.1, sigma_mu=0, sigma_w=0
    )
    task = {"kind": "fixed_task", "mu": [0], "w": [1], "tau_x": 5, "k": [0], "count": 20_000}
    ours, plain = (
        dualicl.risk_curve(world, task | {"form": form}) for form in ("statistics", "sequences")
    )
    assert ours.stderr < plain.stderr and abs(ours.value - plain.value) < 4 * plain.stderr
