"""Models that arrive as files: a table of predictions, or the weights of an earlier run."""

import pickle
import shutil
from pathlib import Path

import pytest
import yaml
from examples import EXPERIMENT
from in_process import curve, dualicl, pending, prepare, refusal, run_study, write_study

from dualicl import load_model
from dualicl.core.errors import JobError, StudyError

BASE = {"world": EXPERIMENT["world"], "prompts": EXPERIMENT["prompts"] | {"count": 40}}
WRONG = {"weights": [0.9, 0.1]}
OUTSIDE = BASE | {
    "predictors": {
        "outside": {"kind": "table", "path": "answers.csv"},
        "inside": {"kind": "bayes", "world": WRONG},
    }
}


def answer(suffix="csv"):
    """Export the prompts, and let `dualicl predict` with a wrong prior be the outside model."""
    Path("world.yaml").write_text(yaml.safe_dump(BASE["world"] | WRONG))
    dualicl("export", "mine", "-o", f"prompts.{suffix}")
    dualicl("predict", "world.yaml", f"prompts.{suffix}", "-o", "answers.csv")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_a_table_scores_like_the_model_that_made_it(suffix):
    metrics = ["order_sensitivity", {"kind": "implied_w", "prompts": 3}]
    write_study(OUTSIDE | {"metrics": metrics, "sweep": {"prompts.tau_y": [0, 1]}})
    answer(suffix)
    run_study()
    for metric in ("risk", "gap_to_bayes", "order_sensitivity", "implied_w_2"):
        assert curve("outside", metric) == pytest.approx(curve("inside", metric), abs=1e-12)
    assert min(curve("outside", "gap_to_bayes")) > 1e-3


def test_the_export_hides_the_last_label_and_marks_what_is_needed():
    write_study(OUTSIDE)
    header, *rows = (line.split(",") for line in dualicl("export", "mine").splitlines())
    assert header == ["prompt", "k", "x1", "x2", "y", "needed"]
    assert len(rows) == 40 * 5
    assert [row[5] for row in rows[:5]] == list("11001")
    assert [bool(row[4]) for row in rows[:5]] == [True] * 4 + [False]
    assert "did you mean 'mine'" in refusal("export", "mien")
    longer = "experiments.mine.prompts.k=[1e6]"
    assert "40,000,040 rows are past the limit" in refusal("export", "mine", "--set", longer)


def test_a_table_is_keyed_by_its_contents_and_read_in_any_order():
    write_study(OUTSIDE)
    answer()
    run_study()
    before = curve("outside")
    header, *rows = Path("answers.csv").read_text().splitlines()
    needed = [row for row in reversed(rows) if row.split(",")[1] in "014"]
    Path("answers.csv").write_text("\n".join([header, *needed]))
    assert pending() == {"evaluate": 1}
    run_study()
    assert curve("outside") == before


@pytest.mark.parametrize("change", ["seed=1", "experiments.mine.prompts.w=[0.6, 0.81]"])
def test_a_table_for_other_prompts_is_refused(change):
    write_study(OUTSIDE)
    answer()
    with pytest.raises(JobError, match="does not fit this experiment's prompts"):
        run_study(set=[change])


@pytest.mark.parametrize(
    ("line_3", "message"),
    [
        ("", r"no row for prompt 'p\w+' at k = 1"),
        ("{},1,,0,0", "line 3: prediction is missing"),
        ("{},1,high,0,0", "line 3: prediction is 'high'"),
        ("{},0,1,0,0", "line 3: .*already.* line 2"),
        ("{},1.5,1,0,0", "line 3: k is 1.5"),
    ],
)
def test_a_faulty_table_is_refused(line_3, message):
    write_study(OUTSIDE)
    answer()
    lines = Path("answers.csv").read_text().splitlines()
    lines[2] = line_3.format(lines[2].split(",")[0])
    Path("answers.csv").write_text("\n".join(lines))
    with pytest.raises((JobError, StudyError), match=message):
        run_study()


def test_a_checkpoint_stands_in_for_its_training():
    net = {"kind": "transformer", "steps": 3, "context": 8, "target": "clean"}
    write_study(BASE | {"predictors": {"one": net, "two": net | {"steps": 4}}})
    run_study()
    risks = {name: curve(name) for name in ("one", "two")}
    paths = {name: load_model("results/mine", name).path for name in risks}
    with pytest.raises(ValueError, match="mine: one, seed 0; mine: two, seed 0"):
        load_model("results/mine")

    saved = BASE | {"predictors": {"saved": {"kind": "checkpoint", "path": "w.safetensors"}}}
    write_study(saved)
    for name, path in paths.items():  # the second replaces the first at the same path
        shutil.copy(path, "w.safetensors")
        assert pending() == {"evaluate": 1}
        run_study()
        assert curve("saved") == risks[name]
    assert risks["one"] != risks["two"]
    table = prepare().pipeline.targets[0]
    assert (
        table.params.series["saved"]["title"] == "Saved (fast recipe, non-standard, clean targets)"
    )

    in_store = f"experiments.mine.predictors.saved.path={paths['two'].parent}"
    assert not pending(set=[in_store])
    with pytest.raises(StudyError, match="context of 8 examples allows k ≤ 7"):
        prepare(set=["experiments.mine.prompts.k=[8]"])
    world = {"kind": "linear_mixture", "arrangement": "cube", "delta": 1}
    write_study(saved | {"world": world, "prompts": {"kind": "prior", "k": [0]}})
    with pytest.raises(StudyError, match=r"takes inputs of dimension 2.*world has .* dimension 3"):
        prepare()


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_pickled_weights_are_refused_unread():
    Path("model.pt").write_bytes(pickle.dumps(Touches()))
    write_study(BASE | {"predictors": {"saved": {"kind": "checkpoint", "path": "model.pt"}}})
    with pytest.raises(StudyError, match="pickled weights are never loaded"):
        prepare()
    with pytest.raises(ValueError, match="pickled weights are never loaded"):
        load_model("model.pt")
    assert not Path("unpickled").exists()
