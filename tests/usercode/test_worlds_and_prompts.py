"""A user's own world, own prompts, and a wrong prior."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from examples import EXPERIMENT
from in_process import curve, dualicl, pending, prepare, run_study, write_study
from workspaces import ROOT

from dualicl import FixedTask, LinearMixture, load_world, posterior, risk_curve, sample
from dualicl.core.errors import JobError, StudyError

EXAMPLE = ROOT / "examples" / "drifting_weights"
DRIFT = {"kind": "python", "target": "drift.py:DriftingWeights"}
PRIOR = {"kind": "prior", "k": [0, 3], "count": 200}
WORLD = LinearMixture(**EXPERIMENT["world"])


@pytest.mark.slow
def test_the_example_runs_and_its_filter_beats_a_prior_without_drift():
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    run_study(scale="smoke", set=["experiments.drift.prompts.count=2000"])
    last = {
        (series, metric): curve(series, metric, "drift")[-1]
        for series in ("bayes", "no_drift", "transformer")
        for metric in ("risk", "gap_to_bayes", "order_sensitivity")
    }
    for other in ("no_drift", "transformer"):  # Pythagoras: true only of the posterior mean
        excess = last[other, "risk"] - last["bayes", "risk"]
        assert excess == pytest.approx(last[other, "gap_to_bayes"], rel=0.2)
    assert last["no_drift", "order_sensitivity"] < 1e-20 < 0.1 < last["bayes", "order_sensitivity"]
    assert Path("results/drift/drift.png").exists()


def test_the_kalman_filter_is_gaussian_conditioning():
    shutil.copy(EXAMPLE / "drift.py", ".")
    Path("world.yaml").write_text(str(DRIFT | {"d": 3, "persistence": "4/5", "sigma_y": 0.5}))
    (x,), (y,), _ = sample(load_world("world.yaml"), 1, 6)
    lines = [",".join(map(str, ["a", *inputs, label])) for inputs, label in zip(x, y, strict=True)]
    Path("p.csv").write_text("\n".join(["prompt,x1,x2,x3,y", *lines]))
    last = dualicl("predict", "world.yaml", "p.csv").splitlines()[-1]
    steps = np.arange(6)
    covariance = x @ x.T / 3 * 0.8 ** np.abs(steps[:, None] - steps)
    expected = covariance[5, :5] @ np.linalg.solve(covariance[:5, :5] + 0.25 * np.eye(5), y[:5])
    assert float(last.split(",")[2]) == pytest.approx(expected)


def test_a_world_is_keyed_by_its_code_and_parameters():
    source = (EXAMPLE / "drift.py").read_text(encoding="utf-8")
    Path("drift.py").write_text(source, encoding="utf-8")
    net = {"kind": "transformer", "steps": 2, "context": 4, "target": "posterior"}
    write_study({"world": DRIFT | {"sigma_y": 0.5}, "prompts": PRIOR, "predictors": {"net": net}})
    run_study()
    everything = {"data": 1, "train": 1, "evaluate": 1}
    assert not pending(set=["experiments.mine.world.sigma_y=1/2"])
    assert pending(set=["experiments.mine.world.sigma_y=1"]) == everything
    Path("drift.py").write_text(source.replace("= 0.95", "= 0.9"), encoding="utf-8")
    assert pending() == everything


def test_long_prompts_reach_a_posterior_that_is_only_the_reference():
    shutil.copy(EXAMPLE / "drift.py", ".")
    task = {"kind": "fixed_task", "mu": [0, 0], "w": [1, 0], "k": [100], "count": 50}
    write_study({"world": DRIFT, "prompts": task, "predictors": {"ridge": "ridge"}})
    run_study()
    assert 0 < curve("ridge", "gap_to_bayes")[0] < 0.1


def own_world(result="x, x[..., 0], x[..., 0]", more="", **keys):
    Path("w.py").write_text(
        "import numpy as np\nclass W:\n  def sample(self, rng, count, length):\n"
        f"    x = rng.normal(size=(count, length, 2))\n    return {result}\n  {more}"
    )
    world = {"kind": "python", "target": "w.py:W"} | keys.pop("parameters", {})
    write_study({"world": world, "prompts": PRIOR, "predictors": {"ridge": "ridge"}} | keys)


def test_a_world_without_a_posterior_has_risk_but_no_bayes():
    own_world()
    run_study()
    assert curve("ridge") == pytest.approx([1, 0], abs=0.3)
    own_world(predictors={"bayes": "bayes"})
    with pytest.raises(StudyError, match=r"w\.py:W has no method posterior_mean"):
        prepare()


def test_a_world_of_classes_gives_probabilities():
    more = (
        "label_classes = 2\n  def posterior_probabilities(self, x, y):\n"
        "    return np.stack([x[..., 0] <= 0, x[..., 0] > 0], axis=-1)"
    )
    predictors = {"bayes": "bayes", "net": {"kind": "transformer", "steps": 2, "context": 4}}
    own_world("x, x[..., 0] > 0, x[..., 0] > 0", more, predictors=predictors)
    run_study()
    assert curve("bayes", "error_rate") == [0, 0]
    assert min(curve("net", "gap_to_bayes")) > 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"result": "x, x[..., 0]"}, "must return three arrays"),
        ({"result": "x, x[..., 0].T, x[..., 0]"}, r"gave shapes \(7, 5, 2\), \(5, 7\)"),
        ({"result": "x, x[..., 0] * np.nan, x[..., 0]"}, "gave NaN or an infinite value in y"),
        ({"result": "x, np.random.rand(count, length), x[..., 0]"}, "draw only from its rng"),
        ({"result": "x, np.ma.masked_less(x[..., 0], 0), x[..., 0]"}, "masked entries"),
        ({"result": "self.absent"}, r"sample raised AttributeError at .*w.py, line 5"),
        ({"more": "label_classes = 3"}, "gave y outside 0 to 2"),
        ({"more": "def __init__(self, rho): ..."}, "missing a required argument: 'rho'"),
        ({"more": "def __init__(self, rho=1): ...", "parameters": {"ro": 1}}, "mean 'rho'"),
    ],
)
def test_a_faulty_world_is_refused_while_planning(keys, message):
    own_world(**keys)
    with pytest.raises(StudyError, match=message):
        prepare()


def test_a_posterior_that_peeks_is_refused():
    own_world(more="def posterior_mean(self, x, y): return y")
    with pytest.raises(JobError, match=r"w\.py:W\.posterior_mean peeks"):
        run_study()


def test_a_wrong_prior_is_the_posterior_of_that_other_world():
    changes = {"weights": [0.95, 0.05], "sigma_y": 1}
    task = FixedTask(mu=[1, 0], w=[0.6, 0.8], k=[4], count=300, form="sequences")
    x, y, clean = sample(task, 300, 5)
    wrong = posterior(LinearMixture(**EXPERIMENT["world"] | changes), x, y[:, :-1]).prediction
    right = posterior(WORLD, x, y[:, :-1]).prediction
    for assumed in (changes, EXPERIMENT["world"] | changes):
        predictor = {"kind": "bayes", "world": assumed}
        for metric, reference in (("risk", clean[:, -1]), ("gap_to_bayes", right)):
            found = risk_curve(WORLD, task, predictor, metric=metric).value
            assert found == pytest.approx([np.mean((wrong - reference) ** 2)])
    with pytest.raises(ValueError, match="dimension 3"):
        risk_curve(WORLD, task, {"kind": "bayes", "world": {"arrangement": "cube"}})


def with_prompts(text, **keys):
    Path("mine.csv").write_text(text)
    prompts = {"kind": "file", "path": "mine.csv"} | keys
    write_study({"world": EXPERIMENT["world"], "prompts": prompts})


PROMPTS = "prompt,x1,x2,y\na,1,0,1\na,0,1,2\na,1,1,\nb,2,1,0\nb,1,3,-1\nb,0,1,5\nb,1,0,1\n"


def test_own_prompts_are_scored_and_keyed_by_their_contents():
    with_prompts(PROMPTS)
    run_study()
    predictions = posterior(WORLD, [[[1, 0], [0, 1]], [[2, 1], [1, 3]]], [[1], [0]]).prediction
    assert curve("bayes")[1:] == pytest.approx([np.mean((predictions - [2, -1]) ** 2)])
    with_prompts(PROMPTS)
    assert not pending()

    lines = PROMPTS.splitlines()
    with_prompts("\n".join([f"{lines[0]},y_clean", *(f"{line},0" for line in lines[1:])]))
    assert pending() == {"data": 1, "evaluate": 1}
    run_study()
    assert len(curve("bayes")) == 3
    assert curve("bayes")[1] == pytest.approx(np.mean(predictions**2))


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (PROMPTS, {"k": [2]}, "takes 3 labelled rows, but prompt 'a' of .* has 2"),
        (PROMPTS, {"count": 3}, "count: is 3, but .* has 2"),
        (PROMPTS.replace("2,1,0", "2,one,0"), {}, "mine.csv, line 5: x2 is 'one'"),
        ("prompt,x1,y\na,1,1\nb,1,1", {}, "dimension 1 .*but the world has dimension 2"),
        ("prompt,x1,x2,y\na,1,1,1", {}, "has one prompt"),
    ],
)
def test_prompts_that_do_not_fit_are_refused_while_planning(text, keys, message):
    with_prompts(text, **keys)
    with pytest.raises(StudyError, match=message):
        prepare()
