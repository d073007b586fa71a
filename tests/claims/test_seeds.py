"""The error covers what a claim is about: a recipe needs seeds, and given weights say so."""

from pathlib import Path

import numpy as np
import pytest
from in_process import run_study, write_study

from dualicl.claims.shared.logic import Level, Verdict, positive, tail_for
from dualicl.claims.shared.sample_size import SeedPool
from dualicl.core.estimate import Estimate, Run
from dualicl.core.loader import load
from dualicl.core.noise import BatchDeviations, Noise, VarianceComponents
from dualicl.results.selection import Results
from dualicl.store import tables

NET = {"kind": "transformer", "context": 4, "width": 8, "layers": 1, "batch_size": 16, "steps": 3}
EXPERIMENT = {
    "world": {"kind": "linear_mixture", "arrangement": "basis", "d": 2, "delta": 1},
    "prompts": {"kind": "prior", "k": [3], "count": 400},
    "predictors": {"a": NET, "b": NET | {"seeds": [1]}, "many": NET | {"seeds": [0, 1, 2]}},
    "sweep": {"prompts.label_noise": [True, False]},
}


def test_trainings_are_compared_over_seeds_and_given_weights_are_named_everywhere():
    def lower(left, right, **more):
        return {"kind": "below", "left": left, "right": right} | more

    def noisy(is_noisy, times):
        return {"of": "a.risk", "where": {"prompts.label_noise": is_noisy}, "times": times}

    far_above = {"of": "b.risk", "times": 100}
    claims = {
        "one_each": lower("a.risk", far_above),
        "reversed": lower(far_above, "a.risk"),
        "one_and_three": lower("many.risk", far_above),
        "least": {"kind": "least", "among": ["a.risk", far_above], "winner": "a.risk"},
        "given": lower("a.risk", {"of": "many.risk", "times": 100}, each_seed=True),
        "one_model": lower("a.risk", 1000),
        "same_model": lower(noisy(True, 1), noisy(False, 100)),
        "recipe": lower("many.risk", 1000),
    }
    write_study(EXPERIMENT | {"claims": claims})
    terminal = "\n".join(run_study())
    rows = {row["name"]: row for row in tables.read(Path("results"), "claims")}
    for name in ("one_each", "reversed", "one_and_three", "least"):
        assert rows[name]["verdict"] == "inconclusive" and "needs seeds" in rows[name]["evidence"]
    assert (rows["recipe"]["verdict"], rows["recipe"]["scope"]) == ("holds", "")
    macros, page = (Path("results", name).read_text() for name in ("numbers.tex", "report.html"))
    for name in ("given", "one_model", "same_model"):
        assert (rows[name]["verdict"], rows[name]["scope"]) == ("holds", "these weights")
        assert f"holds for these weights  mine.{name}" in terminal
        assert f"{{mine/{name}}}{{holds for these weights}}" in macros
    assert "{mine/recipe}{holds}" in macros and ">holds for these weights<" in page


def test_given_runs_are_compared_whatever_their_seeds_are_numbered():
    claim = {"kind": "below", "left": "a.risk", "right": {"of": "b.risk", "times": 100}}
    write_study(EXPERIMENT | {"claims": {"given": claim | {"each_seed": True}}, "sweep": {}})
    run_study()
    (row,) = tables.read(Path("results"), "claims")
    assert (row["verdict"], row["scope"]) == ("holds", "these weights")


def judge(claim, **tables):
    results = Results(lambda name: tables.get(name, []), ["level"])
    return load("claims", claim).judge("name", results)["verdict"]


def scores(series, metric, values, seeds=0, **more):
    """One for each level of a sweep, from a training of its own unless `seeds` is None."""
    rows, shared = [], {"series": series, "metric": metric, "k": 1, "progress": 1} | more
    for level, value in enumerate(values):
        runs = frozenset([] if seeds is None else [Run(f"{series} {level}", seeds, (series,))])
        rows.append(shared | {"level": level, "value": value, "stderr": 0.01, "runs": runs})
    return rows


@pytest.mark.parametrize("among", [["ridge.risk", "net.risk"], ["net.risk", "ridge.risk"]])
@pytest.mark.parametrize(("last", "verdict"), [(1.5, "holds"), (2.5, "fails")])
def test_each_seed_meets_a_predictor_that_has_none(among, last, verdict):
    claim = {"kind": "least", "among": among, "winner": "net.risk", "each_seed": True}
    curves = scores("ridge", "risk", [2], None) + scores("net", "risk", [(0.5 + last) / 2], 2)
    seeds = scores("net", "risk", [0.5], seed=0) + scores("net", "risk", [last], seed=1)
    assert judge(claim, curves=curves, seeds=seeds) == verdict


@pytest.mark.parametrize(("values", "verdict"), [([1, 3], "holds"), ([3, 1], "fails")])
def test_a_change_of_leader_between_trainings_needs_seeds(values, verdict):
    claim = {"kind": "least", "among": ["net.risk", "ridge.risk"], "along": "level"}
    curves = scores("net", "risk", values, 1) + scores("ridge", "risk", [2, 2], None)
    seeds = scores("net", "risk", values, seed=0)
    assert judge(claim, curves=curves, seeds=seeds) == "inconclusive"
    assert judge(claim | {"each_seed": True}, curves=curves, seeds=seeds) == verdict


def test_facts_of_given_runs_are_compared():
    facts = scores("a", "", [1], 1, name="size") + scores("b", "", [2], 1, name="size")
    claim = {"kind": "below", "left": "a.size", "right": "b.size"}
    assert judge(claim, facts=facts) == "inconclusive"
    assert judge(claim | {"each_seed": True}, facts=facts) == "holds"


def verdicts(margins, pooled=True):
    """`margins` is (points, seeds), between numbers of size 1."""
    pool, estimates = SeedPool(), []
    for point, values in enumerate(margins):
        deviations = BatchDeviations.of_sums(values - values.mean(), len(values))
        noise = Noise({"prompts": VarianceComponents(BatchDeviations(), deviations)})
        runs = frozenset([Run(str(point), len(values), ("risk", pooled or point))])
        estimates.append(Estimate(values.mean(), noise.half_width(), pieces=noise, runs=runs))
    level = Level(tail_for(len(margins)), pool)
    return [[positive(each, level, 1, "").verdict for each in estimates] for _ in range(2)][1]


def test_three_seeds_go_further_across_a_sweep():
    draws = 0.1 + 0.01 * np.random.default_rng(0).normal(size=(100, 5, 3))
    alone, pooled = (
        np.mean([min(verdicts(each, pooled)) == Verdict.HOLDS for each in draws])
        for pooled in (False, True)
    )
    assert alone < 0.2 and pooled > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shared", "odd", "most"), [(0, 1, 0.01), (0.7, 1, 0.01), (0, 3, 0.02), (0, 10, 0.04)]
)
def test_pooling_keeps_the_chance_of_a_wrong_verdict(shared, odd, most):
    """With seeds that move all points together, or one point that is noisier than the others."""
    rng = np.random.default_rng(1)
    draws = shared * rng.normal(size=(1000, 1, 3)) + (1 - shared**2) ** 0.5 * rng.normal(
        size=(1000, 5, 3)
    )
    draws[:, 0] *= odd
    wrong = np.mean([set(verdicts(each)) != {Verdict.INCONCLUSIVE} for each in draws])
    print(wrong)
    assert wrong <= most
