"""No bound falls below the measured risk on random worlds, and none gives inf or NaN."""

import math

import numpy as np
import pytest
from bound_problems import THEOREMS, changed, measure, opposites, run, tetrahedron, unit
from hypothesis import given, settings
from hypothesis import strategies as st

from dualicl.core.estimate import Estimate
from dualicl.core.loader import kind_class
from dualicl.prompts.fixed_task import FixedTask
from dualicl.worlds.linear_mixture import LinearMixture

KS = (0, 1, 3, 10, 40, 300, 10**4, 10**6)
CURVES = [kind for kind in THEOREMS if kind_class("bounds", kind).metric]
PROVED = [kind for kind in CURVES if kind_class("bounds", kind).standing == "proved"]
ON_INTERVALS = ["theorem_6_1", "lemma_6_2"]
SEEDS = st.integers(0, 2**32)
DIMENSIONS = st.integers(1, 5)


def seeded(examples):
    return settings(derandomize=True, max_examples=examples, deadline=None, database=None)


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_world(rng, mu, w, spreads=(0.01, 2)):
    return LinearMixture(
        mu=mu,
        w=w,
        weights=rng.dirichlet(np.ones(len(mu))),
        sigma_mu=log_uniform(rng, *spreads),
        sigma_w=log_uniform(rng, *spreads),
        sigma_x=log_uniform(rng, 0.3, 3),
        sigma_y=log_uniform(rng, 0.3, 3),
    )


def compare(bounds, world, task, target):
    """Checks every value that the bounds give, and returns the kinds that gave any."""
    measured, gave = measure(world, task, target), set()
    for kind in bounds:
        bound = kind_class("bounds", kind)
        for k, estimate in run(kind, world, task, target).values.items():
            risk = measured[bound.metric][k]
            # A sampled bound holds prompt by prompt, so on shared prompts it has no MC error.
            slack = 1e-6 * risk.value if bound.sampled else 4.5 * risk.stderr
            assert estimate.value >= risk.value - slack - 1e-20, (kind, k)
            gave.add(kind)
    return gave


@pytest.mark.slow
@seeded(40)
@given(SEEDS, DIMENSIONS, st.integers(1, 5), st.booleans(), st.sampled_from([0.05, 0.4, 3]))
def test_proved_bounds_hold(seed, d, groups, unit_norms, distance):
    rng = np.random.default_rng(seed)
    scale = unit if unit_norms else np.array
    mu, w = scale(rng.standard_normal((2, groups, d)))
    target = int(rng.integers(groups))
    task_mu, task_w = scale([mu[target], w[target]] + distance * rng.standard_normal((2, d)))
    task = FixedTask(mu=task_mu, w=task_w, tau_x=log_uniform(rng, 0.2, 3), k=KS, count=1000)
    gave = compare(PROVED, random_world(rng, mu, w), task, target + 1)
    expected = set(PROVED) - (set() if unit_norms else {"theorem_c_1"})
    assert gave - set(ON_INTERVALS) == expected - set(ON_INTERVALS)


@seeded(20)
@given(SEEDS, DIMENSIONS, st.sampled_from([0, 0.5]))
def test_sampled_bounds_hold_on_subspaces_and_with_noise(seed, d, tau_y):
    rng = np.random.default_rng(seed)
    world = random_world(rng, *rng.standard_normal((2, 3, d)))
    mu, w = rng.standard_normal((2, d))
    tau_x = rng.uniform(0.2, 2, d) * rng.integers(2, size=d)
    task = FixedTask(mu=mu, w=w, tau_x=tau_x, tau_y=tau_y, k=KS[:-1], count=200)
    gave = compare(PROVED, world, task, 2)
    assert gave >= {"jensen", "jensen_biased"}
    assert ("theorem_5_1_subspace" in gave) == (tau_y == 0)


@seeded(20)
@given(SEEDS, st.integers(2, 5), st.sampled_from(ON_INTERVALS))
def test_the_interval_bounds_hold_where_they_apply(seed, d, kind):
    rng = np.random.default_rng(seed)
    if kind == "lemma_6_2":
        mu, w = (np.array([centre, -centre]) for centre in unit(rng.standard_normal((2, d))))
    else:
        mu, w = np.linalg.qr(rng.standard_normal((2, d, d))).Q
    task_mu, task_w = unit([mu[0], w[0]] + 0.1 * rng.standard_normal((2, d)))
    task = FixedTask(
        mu=task_mu,
        w=task_w * (kind == "theorem_6_1"),
        tau_x=log_uniform(rng, 0.7, 2),
        k=[10**power for power in range(2, 10)],
        count=1000,
    )
    assert compare([kind], random_world(rng, mu, w, (1e-5, 5e-4)), task, 1) == {kind}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", THEOREMS)
@seeded(12)
@given(st.lists(st.sampled_from([1e-300, 1e-100, 1e-8, 1.0, 1e8, 1e15]), min_size=5, max_size=5))
def test_extreme_settings_give_finite_numbers_or_a_condition(kind, scales):
    *sigmas, tau_x = scales
    sigmas[2:] = [max(sigma, 1e-15) for sigma in sigmas[2:]]  # the least that a world accepts
    ks = [0, 1, 100, 10**9]
    world, task = (opposites if kind == "lemma_6_2" else tetrahedron)(1, ks, tau_x=tau_x, count=4)
    names = ("sigma_mu", "sigma_w", "sigma_x", "sigma_y")
    result = run(kind, changed(world, **dict(zip(names, sigmas, strict=True))), task)
    assert all(0 <= estimate.value < math.inf for estimate in result.values.values())
    numbers = [fact for fact in result.facts.values() if type(fact) is not str]
    assert all(f.is_finite if type(f) is Estimate else math.isfinite(f) for f in numbers)
    if kind in CURVES:
        assert sorted([*result.values, *(k for at in result.unmet.values() for k in at)]) == ks
