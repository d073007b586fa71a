"""The Python API: its examples, its agreement with a study, and its refusals."""

import doctest

import numpy as np
import pytest
from examples import EXPERIMENT
from in_process import curve, run_study, write_study
from workspaces import ROOT

import dualicl

STORED = ROOT / "tests" / "fixtures" / "release-0.1"
WORLD = dualicl.LinearMixture(**EXPERIMENT["world"])
TASK = dualicl.FixedTask(**EXPERIMENT["prompts"])


@pytest.mark.parametrize("name", [name for name in dualicl.__all__ if name.islower()])
def test_each_function_has_an_example_that_runs(name, monkeypatch):
    monkeypatch.chdir(STORED)
    names = {"dualicl": dualicl} | {name: getattr(dualicl, name) for name in dualicl.__all__}
    (example,) = doctest.DocTestFinder().find(getattr(dualicl, name), globs=names)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.chdir(STORED)
    page = str(ROOT / "docs" / "python-api.md")
    failed, attempted = doctest.testfile(
        page, False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert attempted and not failed


@pytest.mark.parametrize("k", [[0, 4], [0, 1000]])
def test_curves_have_a_studys_numbers(k):
    world, prompts = EXPERIMENT["world"], EXPERIMENT["prompts"] | {"k": k}
    predictors = {"bayes": "bayes", "ridge": "ridge"}
    keys = {"predictors": predictors, "bounds": ["jensen"], "metrics": ["weight"]}
    write_study({"world": world, "prompts": prompts, **keys}, seed=3)
    run_study()
    for series, metric in (("bayes", "risk"), ("bayes", "weight_2"), ("ridge", "gap_to_bayes")):
        found = dualicl.risk_curve(world, prompts, series, metric=metric, seed=3)
        assert (found.k.tolist(), found.value.tolist()) == (k, curve(series, metric))
    assert dualicl.bound_curve(world, prompts, "jensen", seed=3).value.tolist() == curve("jensen")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dualicl.sample(WORLD, 0, 3), "count: must be greater than 0"),
        (lambda: dualicl.sample("tetrahedron", 1, 3), "must be a world"),
        (lambda: dualicl.risk_curve(WORLD, TASK, "rigde"), "did you mean 'ridge'"),
        (lambda: dualicl.risk_curve(WORLD, TASK, metric="rsik"), "did you mean 'risk'"),
        (lambda: dualicl.risk_curve(WORLD, TASK, metric="weight_3"), "not measured here"),
        (lambda: dualicl.risk_curve(WORLD, TASK, "transformer"), "has to be trained first"),
        (lambda: dualicl.risk_curve(WORLD, dualicl.FixedTask(mu=[1], w=[1])), "dimension 1"),
        (lambda: dualicl.bound_curve(WORLD, TASK, "theorem_9"), "unknown kind"),
        (lambda: dualicl.risk_curve(WORLD, TASK, metric=3), "metric must be a name"),
        (lambda: dualicl.risk_curve(TASK, WORLD), "world: expected a kind of worlds"),
        (lambda: dualicl.risk_curve(WORLD, WORLD), "prompts: expected a kind of prompts"),
        (lambda: dualicl.risk_curve(WORLD, TASK, TASK), "expected a kind of predictors"),
        (lambda: dualicl.risk_curve(WORLD, TASK, lambda x: x), r"called as predict\(x, y\)"),
        (lambda: dualicl.risk_curve(WORLD, TASK, dict), "not the class dict"),
        (lambda: dualicl.bound_curve(WORLD, TASK, WORLD), "bound: expected a kind of bounds"),
        (lambda: dualicl.bound_curve(WORLD, TASK, "jensen", seed=None), "seed: expected a number"),
        (lambda: dualicl.posterior(WORLD, [[1, 0]] * 2, np.ma.masked_all(1)), "y has masked"),
        (lambda: dualicl.load_world(WORLD), "path must be a str or a Path"),
        (lambda: dualicl.load_prompts(None), "path must be a str or a Path"),
        (lambda: dualicl.load_results(STORED / "results", ["claims"]), "table must be a str"),
        (lambda: dualicl.load_model(STORED, 1), "name must be a str"),
        (lambda: dualicl.load_model(STORED, device="cpus"), "did you mean 'cpu'"),
        (lambda: dualicl.load_results("."), "holds no results"),
        (lambda: dualicl.load_results(STORED / "results/mine", "los"), "did you mean 'loss'"),
        (lambda: dualicl.load_world(STORED / "study.yaml"), "is not a world"),
        (lambda: dualicl.load_model("absent"), "there is no file"),
        (lambda: dualicl.load_model(STORED)([[[1, 2]] * 9], [[0] * 9]), "context of 8"),
        (lambda: dualicl.load_model(STORED)([[[1, 2, 3]]], [[0]]), r"must be \(prompts, n, 2\)"),
    ],
)
def test_bad_arguments_raise_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
