"""Outside its conditions a theorem gives no value, and names the condition."""

import subprocess
import sys

import numpy as np
import pytest
from bound_problems import THEOREMS, changed, opposites, run, tetrahedron, unit

from dualicl.bounds.shared.curve import curve
from dualicl.core.loader import kind_class, load
from dualicl.prompts.fixed_task import FixedTask
from dualicl.prompts.prior import Prior
from dualicl.worlds.linear_mixture import LinearMixture

K = 500_000
CENTRES = np.array(tetrahedron(1)[0].w)
SIX_ONE = ["theorem_6_1", "theorem_6_1_asymptotic"]
MARGINS = [*SIX_ONE, "lemma_6_2"]
LIMITS = ["large_k_limit", "large_k_limit_biased"]
FORMULAS = [*MARGINS, "theorem_c_1", "biased_closed_form"]
CLEAN = [*FORMULAS, *LIMITS, "theorem_5_1", "theorem_5_1_subspace", "crossover_estimate"]
NO_SPREAD = [*LIMITS, "theorem_6_1_asymptotic"]
TWINS = {"mu": CENTRES[[0, 0, 2, 3]], "w": CENTRES[[0, 0, 2, 3]]}

# The kinds, the changes to the world and to the task, and words of the condition.
VIOLATIONS = [
    (CLEAN, {}, {"tau_y": 0.1}, "tau_y = 0"),
    ([*FORMULAS, "theorem_5_2"], {}, {"tau_x": [1, 1, 2]}, "same in every coordinate"),
    (FORMULAS, {}, {"tau_x": 0}, "tau_x > 0"),
    ([*MARGINS, "theorem_c_1"], {}, {"mu": [0, 0, -2]}, "task's mu has unit norm"),
    ([*SIX_ONE, "theorem_c_1"], {}, {"w": [0, 0, -2]}, "task's w has unit norm"),
    ([*SIX_ONE, "theorem_c_1"], {"w": 2 * CENTRES}, {}, "group's w has unit norm"),
    (SIX_ONE, {"mu": 2 * CENTRES}, {}, "group's mu has unit norm"),
    (SIX_ONE, {"weights": [0, 0.5, 0.25, 0.25]}, {}, "positive weight"),
    (SIX_ONE, {"mu": CENTRES[:1], "w": CENTRES[:1], "weights": [1]}, {}, "two groups"),
    (MARGINS, {}, {"mu": [0, 1, 0]}, "d_μ² > 0"),
    (SIX_ONE, {}, {"w": CENTRES[1]}, "d_w² > 0"),
    (SIX_ONE, {}, {"w": unit(1.1 * CENTRES[0] + CENTRES[1])}, "u² > 0"),
    (NO_SPREAD, {"sigma_mu": 0}, {}, "sigma_mu > 0"),
    ([*NO_SPREAD, "crossover_estimate"], {"sigma_w": 0}, {}, "sigma_w > 0"),
    (["theorem_5_2", "crossover_estimate"], TWINS, {}, "better than every other"),
    (["crossover_estimate"], {}, {"w": CENTRES[0]}, "labels differ"),
    (["lemma_6_2"], {}, {"w": [0.1, 0, 0]}, "all zero"),
    (["lemma_6_2"], {"w": [[1, 0, 0], [0, 1, 0]]}, {}, "opposite"),
    (["lemma_6_2"], {"mu": [[1, 0, 0], [0, 1, 0]]}, {}, "opposite"),
    (["lemma_6_2"], {"w": [[2, 0, 0], [-2, 0, 0]]}, {}, "group's w has unit norm"),
    (["lemma_6_2"], {"arrangement": "tetrahedron"}, {}, "exactly two groups"),
]


def valid_setting(kind, **task):
    return (opposites if kind == "lemma_6_2" else tetrahedron)(1e-6, [K], count=20, **task)


def assert_refused(result, words):
    [(condition, ks)] = result.unmet.items()
    assert words in condition
    assert (result.values, result.facts, ks) == ({}, {}, [K])


@pytest.mark.parametrize("kind", THEOREMS)
def test_every_kind_applies_before_a_condition_is_broken(kind):
    world, task = valid_setting(kind)
    if kind == "large_k_limit_biased":
        world = changed(world, delta=1e-3)
    result = run(kind, world, task)
    assert not result.unmet
    assert list(result.values) == [K] if kind_class("bounds", kind).metric else result.facts


@pytest.mark.parametrize(
    ("kind", "in_world", "in_task", "words"),
    [(kind, *rest) for affected, *rest in VIOLATIONS for kind in affected],
)
def test_a_broken_condition_is_named(kind, in_world, in_task, words):
    world, task = valid_setting(kind, **in_task)
    assert_refused(run(kind, changed(world, **in_world), task), words)


@pytest.mark.parametrize("target", [None, 5])
@pytest.mark.parametrize(
    "kind", [k for k in THEOREMS if kind_class("bounds", k).metric == "retrieval_risk"]
)
def test_retrieval_bounds_need_a_target_group(kind, target):
    assert_refused(run(kind, *valid_setting(kind), target=target), "target_group")


def test_bounds_need_a_linear_world_and_a_fixed_task():
    world, task = valid_setting("jensen")
    bound = load("bounds", "jensen")
    assert_refused(curve(bound, world, Prior(world=world, k=[K]), None, ()), "fixed_task")
    assert_refused(curve(bound, object(), task, None, ()), "linear_mixture")


@pytest.mark.parametrize("kind", [*LIMITS, "theorem_6_1_asymptotic"])
def test_asymptotes_start_after_zero_examples(kind):
    result = run(kind, *tetrahedron(1 / 16, [0, 1000]))
    assert (list(result.values), list(result.unmet.values())) == ([1000], [[0]])


@pytest.mark.parametrize(
    ("kind", "words"), [("large_k_limit_biased", "negative"), ("theorem_6_1_asymptotic", "trivial")]
)
def test_an_expansion_gives_no_value_before_it_sets_in(kind, words):
    [condition] = run(kind, *tetrahedron(1 / 81, [1])).unmet
    assert words in condition


def test_an_overflow_is_a_failed_condition():
    world = LinearMixture(mu=[[1]], w=[[1]], sigma_mu=1, sigma_w=1e-100)
    result = run("large_k_limit", world, FixedTask(mu=[1], w=[-1], k=[1]))
    assert not result.values
    assert "floating point" in result.facts["constant"]


def test_importing_the_kinds_loads_nothing_heavy():
    modules = ", ".join(f"dualicl.bounds.{kind}" for kind in THEOREMS)
    script = f"import sys, {modules}; sys.exit(bool({{'scipy', 'torch'}} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)
