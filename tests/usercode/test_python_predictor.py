"""A user's function: what it reproduces, what its key follows, and what is refused."""

import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from examples import EXPERIMENT
from in_process import curve, pending, prepare, run_study, write_study
from workspaces import ROOT, Workspace

from dualicl.core.errors import JobError, StudyError
from dualicl.pipeline import execution

LEAST_SQUARES = (ROOT / "src/dualicl/cli/starter/my_model.py").read_text(encoding="utf-8")
BASE = {key: EXPERIMENT[key] for key in ("world", "prompts")}
MINE = {"kind": "python", "target": "model.py:predict"}


def with_model(body, mine=MINE, **keys):
    source = "import numpy as np\ndef predict(x, y):\n" + textwrap.indent(body, "    ")
    Path("model.py").write_text(source)
    write_study(BASE | {"predictors": {"bayes": "bayes", "mine": mine}} | keys)


@pytest.mark.slow
def test_least_squares_is_ridge_and_an_edit_reruns_only_its_evaluation(tmp_path):
    space = Workspace(tmp_path / "with space")
    model = space.folder / "model.py"
    model.write_text(LEAST_SQUARES.replace("= 1.0", "= 1e-6"))
    predictors = {"mine": MINE, "ridge": {"kind": "ridge", "penalty": 1e-6}}
    prompts = BASE["prompts"] | {"tau_y": 0.5}
    quick = {"figures": {}, "diagnosis": False}
    space.write(
        {"experiments": {"e": BASE | quick | {"prompts": prompts, "predictors": predictors}}}
    )

    def risks(series):
        rows = space.table("e")
        return [row["value"] for row in rows if (row["series"], row["metric"]) == (series, "risk")]

    space.run()
    assert len(risks("mine")) == 3
    assert risks("mine") == pytest.approx(risks("ridge"), rel=1e-6)
    model.write_text(LEAST_SQUARES.replace("= 1.0", "= 1e+1"))
    assert space.run() == {"evaluate": 1, "table": 1, "report": 1}
    assert risks("mine")[2] != pytest.approx(risks("ridge")[2], rel=0.1)


def test_the_key_follows_imports_and_data_but_not_comments_or_paths():
    Path("parts").mkdir()
    Path("parts/__init__.py").write_text("")
    Path("parts/outer.py").write_text("from .inner import VALUE")
    Path("parts/inner.py").write_text("VALUE = 1")
    Path("shift.txt").write_text("0")
    body = "from parts import outer\nreturn 0 * y + outer.VALUE + np.loadtxt('shift.txt')"
    many = {"prompts": BASE["prompts"] | {"count": 10_000}}
    with_model(body, MINE | {"depends": ["shift.txt"]}, **many)
    run_study()
    risks = [curve("mine")[0]]
    # Same size and same second as before, which fools Python's own bytecode cache.
    for name, text in (("parts/inner.py", "VALUE = 3"), ("shift.txt", "4")):
        Path(name).write_text(text)
        assert pending() == {"evaluate": 1}
        run_study()
        risks.append(curve("mine")[0])
    # The clean labels have mean 0.6 and variance 1.
    assert risks == pytest.approx([1 + (value - 0.6) ** 2 for value in (1, 3, 7)], rel=0.05)

    Path("moved").mkdir()
    Path("moved/renamed.py").write_text("# a comment\n" + Path("model.py").read_text())
    Path("unused.py").write_text("VALUE = 5")
    shutil.move("shift.txt", "moved")
    mine = {"kind": "python", "target": r"moved\renamed.py:predict", "depends": "moved/shift.txt"}
    write_study(BASE | many | {"predictors": {"bayes": "bayes", "mine": mine}})
    assert not pending()


def test_the_key_covers_the_parts_of_dualicl_that_the_function_uses():
    with_model("import dualicl\nreturn dualicl.posterior")
    (mine,) = (j for j in prepare().pipeline.jobs.values() if j.label == "mine: mine")
    assert "dualicl.api.posterior" in mine.code


def test_two_models_may_have_helpers_of_one_name():
    for name, value in (("a", 0), ("b", 10)):
        Path(name).mkdir()
        Path(name, "helper.py").write_text(f"VALUE = {value}")
        Path(name, "m.py").write_text("def f(x, y):\n import helper\n return 0 * y + helper.VALUE")
    predictors = {name: {"kind": "python", "target": f"{name}/m.py:f"} for name in "ab"}
    write_study(BASE | {"predictors": predictors, "compare_with": ["a"]})
    run_study()
    assert curve("b", "gap_to_a") == [100] * 3
    assert "helper" not in sys.modules


def test_an_edit_after_planning_stops_the_job():
    with_model("return 0 * y")
    run = prepare()
    run.start()
    Path("model.py").write_text("def predict(x, y): return 0 * y + 1")
    with pytest.raises(JobError, match="changed after this job was planned"):
        for planned in run.pending():
            execution.run(planned.folder)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return y", r"peeks.*y\[:, 0\], the label that it should predict"),
        ("return 1e-3 * y", "peeks"),
        ("return y + np.random.default_rng().normal(0, 0.1, y.shape)", "peeks"),
        ("return np.where(np.arange(5) == 4, y, 0)", r"peeks.*y\[:, 4\]"),
        ("return np.roll(y, 1, axis=1)", "peeks.*k = 0 changes with later labels"),
        ("return x.mean(axis=(1, 2))[:, None] + 0 * y", "peeks.*later inputs"),
        ("return x[..., 0] - x[..., 0].mean(axis=0)", "peeks.*other prompts"),
        ("return 0 * y[:, 1:]", r"returned shape \(300, 4\).*must be \(300, 5\)"),
        ("return 0 * y[..., None]", r"returned shape \(300, 5, 1\)"),
        ("return np.where(np.arange(5) == 1, np.nan, 0 * y)", "returned NaN at k = 1"),
        ("return 0 * y + np.inf", "an infinite value"),
        ("return np.ma.masked_all(y.shape)", "returned a masked entry at k = 0"),
        ("return list(np.ma.masked_less(x[..., 0], 0))", "returned a masked entry"),
        ("pass", "must be an array of real numbers, not NoneType"),
        ("return 1j + 0 * y", "not an array of complex128"),
        ("a = 1\nreturn a / 0", r"raised ZeroDivisionError at .*model.py, line 4"),
        ("raise SystemExit(0)", "raised SystemExit"),
    ],
)
def test_a_function_that_misbehaves_is_refused(body, message):
    with_model(body)
    with pytest.raises(JobError, match=message):
        run_study()


@pytest.mark.parametrize(
    "body",
    [
        "return np.cumsum(y.astype('f4'), axis=1) - y.astype('f4')",  # y only by rounding
        "return x[..., 0] + np.random.default_rng().normal(size=y.shape)",
        "return np.where(np.arange(5) == 2, np.nan, 0 * y)",  # k = 2 is not scored
        "return x[..., 0].tolist()",
        "return np.ma.masked_where(0 * y + np.arange(5) == 2, 0 * y)",
        "import torch\nreturn torch.tensor(x, requires_grad=True)[..., 0].bfloat16()",
    ],
)
def test_an_honest_function_is_accepted(body):
    with_model(body)
    run_study()
    assert min(curve("mine", "gap_to_bayes")) > 0


def test_sampling_from_the_global_generator_is_reproducible():
    with_model("return np.random.normal(size=y.shape)")
    run_study()
    first = curve("mine")
    shutil.rmtree("store")
    run_study()
    assert curve("mine") == first


def test_writing_to_the_inputs_harms_no_score():
    results = []
    for vandalism in ("", "x[:] = 0; y[:] = 9\n"):
        with_model(f"answer = x[..., 0].copy()\n{vandalism}return answer")
        run_study()
        results.append(curve("mine") + curve("mine", "gap_to_bayes"))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        ("", {"target": "model.py"}, "target: write it as file.py:name"),
        ("", {"target": "modle.py:predict"}, "there is no file .*did you mean 'model.py'"),
        ("def predcit(x, y): ...", {}, "does not define 'predict'; did you mean 'predcit'"),
        ("\ndef predict(x y): ...", {}, "model.py, line 2: not valid Python"),
        ("def predict(x): ...", {}, r"cannot call model.py:predict\(x, y\)"),
        ("def predict(x, y, rate=1): ...", {"rat": 2}, "rat: unknown key; did you mean 'rate'"),
        ("def predict(x, y): ...", {"depends": ["gone.npy"]}, "there is no file .*gone.npy"),
    ],
)
def test_a_bad_target_is_refused_while_planning(source, keys, message):
    Path("model.py").write_text(source)
    write_study(BASE | {"predictors": {"mine": MINE | keys}})
    with pytest.raises(StudyError, match=message):
        prepare()


def test_planning_does_not_run_the_file():
    Path("model.py").write_text("import absent_library\ndef predict(x, y): ...")
    write_study(BASE | {"predictors": {"mine": MINE}})
    assert pending() == {"data": 1, "evaluate": 1}
    with pytest.raises(JobError, match=r"on import, raised ModuleNotFoundError.*line 1"):
        run_study()


def test_order_sensitivity_is_the_variance_over_orders():
    prompts = BASE["prompts"] | {"count": 12_000}
    metrics = [{"kind": "order_sensitivity", "prompts": 8000}]
    with_model("return np.pad(y[:, :-1], [(0, 0), (1, 0)])", prompts=prompts, metrics=metrics)
    run_study()
    # It repeats the last label, and k labels of variance 1 vary by (k - 1) / k about their mean.
    assert curve("mine", "order_sensitivity") == pytest.approx([0, 0, 3 / 4], rel=0.06)
    assert np.max(curve("bayes", "order_sensitivity")) < 1e-25
