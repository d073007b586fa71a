"""A user's own metric and bound in a study, and the position between two references."""

from pathlib import Path

import numpy as np
import pytest
from examples import planned
from in_process import curve, pending, run_study, write_study
from in_process import dualicl as command

import dualicl

WORLD = {"kind": "linear_functions", "d": 2, "sigma_y": 1}
EXPERIMENT = {"world": WORLD, "prompts": {"kind": "prior", "k": [0, 2, 16], "count": 3000}}
OWN = """
def squared(prediction, clean, power=1):
    return (prediction - clean) ** power

def from_bayes(x, y, bayes, k):
    assert x.shape[1:] == (k + 1, 2) and y.shape[1:] == (k,)
    x[:] = y[:] = 0
    return bayes > 0

def risk(clean):
    return clean

def mine(world, prompts, k, factor=1):
    return factor * world.d * world.sigma_y**2 / k if k else None
"""


def own(name, **keys):
    Path("own.py").write_text(OWN, encoding="utf-8")
    return {"kind": "python", "target": f"own.py:{name}", **keys}


def test_a_users_metric_equals_ours_is_paired_and_is_cached():
    metrics, predictors = [own("squared", power=2), own("from_bayes")], {"a": "ridge", "b": "bayes"}
    write_study(EXPERIMENT | {"metrics": metrics, "predictors": predictors})
    run_study()
    assert curve("a", "squared") == pytest.approx(curve("a"))
    assert curve("a", "from_bayes") == pytest.approx([0, 0.5, 0.5], abs=0.03)
    theirs, ours = (
        dualicl.compare("results/mine", f"a.{m}", f"b.{m}") for m in ("squared", "risk")
    )
    np.testing.assert_allclose(theirs.stderr, ours.stderr)
    assert not pending()
    command("export", "mine", "-o", "prompts.csv")
    Path("own.py").write_text(OWN.replace("> 0", "> 1"), encoding="utf-8")
    assert pending() == {"evaluate": 2}


def test_a_false_bound_fails_at_its_setting_and_k_and_a_true_one_holds():
    def verdict(factor):
        sweep = {"world.d": [1, 8]}
        write_study(EXPERIMENT | {"bounds": own("mine", factor=factor), "sweep": sweep})
        run_study()
        (claim,) = dualicl.load_results("results").to_pylist()
        return claim["name"], claim["verdict"], claim["evidence"]

    assert verdict(3)[:2] == ("mine_holds", "holds")
    assert curve("mine") == [1.5, 3 / 16, 12, 1.5]
    _, found, evidence = verdict(1.25)  # least squares has the risk d / (k - d - 1)
    assert found == "fails" and evidence.startswith("At d = 8, k = 16")


def test_a_bound_may_be_of_any_series():
    bound = {"kind": "python", "target": lambda world, prompts, k: 9, "of": "model.gap_to_bayes"}
    for answer, verdict in ((0, "holds"), (3, "fails")):
        report = dualicl.audit(lambda x, y, a=answer: 0 * y + a, WORLD, bounds=bound)
        assert report.verdicts["lambda_holds"] == verdict


@pytest.mark.parametrize(
    ("key", "given", "message"),
    [
        ("metrics", lambda: own("risk"), "'risk' names or resembles a metric of ours"),
        ("metrics", lambda: own("mine"), "takes 'world', which is not given"),
        ("metrics", lambda: own("squared", powr=2), "did you mean 'power'"),
        ("metrics", lambda: {"kind": "position", "between": ["bayes", "x"]}, "no predictor 'x'"),
        ("bounds", lambda: own("risk"), "cannot call own.py:risk"),
        ("bounds", lambda: own("mine", of="net.risk"), "net.risk, which is not measured"),
    ],
)
def test_mistakes_are_refused_in_planning(key, given, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        planned(tmp_path, {"experiments": {"mine": EXPERIMENT | {key: given()}}})


def test_a_blend_has_its_share_as_its_position_and_the_rest_is_off_the_line():
    def first(x, y):
        return x[..., 0]

    def second(x, y):
        return x[..., 0] + 2 * x[..., 1] * np.sign(np.arange(y.shape[1]))

    def measure(seed):
        return dualicl.audit(
            lambda x, y: 0.7 * first(x, y) + 0.3 * second(x, y) + 1,
            WORLD,
            {"k": [0, 1], "count": 300},
            seed,
            metrics={"kind": "position", "between": ["first", "second"]},
            baselines={"first": first, "second": second},
            claims={},
        )

    reports = list(map(measure, range(40)))
    assert reports[0].curve("second.position").value.tolist() == [1]  # at k = 0 the two agree
    for name, truth in (("position", 0.3), ("off_line", 1 / 4)):
        _, values, errors = np.array([report.curve(name) for report in reports])[..., 0].T
        assert abs(values.mean() - truth) < 3 * errors.mean() / np.sqrt(40)
        assert 0.7 < values.std() / errors.mean() < 1.3
