"""A study that is spread over several files."""

import shutil
from pathlib import Path

import pytest
import yaml
from examples import EXPERIMENT, written_experiments
from in_process import dualicl, refusal
from workspaces import ROOT

from dualicl.core.errors import StudyError
from dualicl.plan import includes, study
from dualicl.plan.pipeline import plan
from dualicl.plan.study import read_study

BODY = "    world: {kind: linear_mixture, arrangement: cube, delta: 1}\n    prompts: prior\n"
MAIN = Path("study.yaml")


def holding(name, more=""):
    return f"experiments:\n  {name}:\n{BODY}{more}"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def test_the_jobs_are_those_of_one_file_and_a_file_counts_once():
    write(
        {
            MAIN: "seed: 3\ninclude: [sub/b.yaml, c.yaml]\n" + holding("a"),
            "sub/b.yaml": "title: Alone\nseed: 3\ninclude: ../c.yaml\n" + holding("b"),
            "c.yaml": holding("c"),
            "one.yaml": "seed: 3\n" + holding("a", f"  b:\n{BODY}  c:\n{BODY}"),
        }
    )
    assert set(plan(read_study(MAIN)).jobs) == set(plan(read_study(Path("one.yaml"))).jobs)


def test_a_path_starts_at_the_file_that_holds_it(monkeypatch):
    monkeypatch.setattr("dualicl.core.extras.is_installed", lambda module: True)
    table = "    predictors: {t: {kind: table, path: t.csv}}\n"
    text = "  c: {world: addition, prompts: demonstrations}\n"
    write(
        {
            "top/study.yaml": "model: weights\ninclude: [sub/b.yaml]\n" + holding("a", table),
            "top/sub/b.yaml": holding("b", table + text),
            **dict.fromkeys(["top/t.csv", "top/sub/t.csv"], "prompt,prediction\na,1\n"),
            **dict.fromkeys(["top/weights/config.json", "top/sub/weights/config.json"], "{}"),
        }
    )
    found = read_study(Path("top/study.yaml")).experiments
    a, b, c = (found[name].points[0].predictors for name in "abc")
    paths = [a["t"].path.location, b["t"].path.location, c["model"].model.folder.location]
    assert paths == [str(Path("top", p).absolute()) for p in ("t.csv", "sub/t.csv", "weights")]


def test_an_override_reaches_an_included_experiment():
    write({MAIN: "include: [b.yaml]\n", "b.yaml": holding("b")})
    changed = read_study(MAIN, overrides=["experiments.b.world.delta=4"])
    assert changed.experiments["b"].points[0].world.sigma_w == 2
    assert "only in the study file" in refusal("plan", "--set", "include=[]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (holding("b").replace("delta", "delte"), r"b.yaml, line 3: experiments.b.world.delte: unk"),
        (holding("b", "    sweep: {seed: [1]}\n"), r"b.yaml, line 5: experiments.b.sweep.seed"),
        (holding("a"), r"b.yaml, line 2: .*duplicate experiment, first in study.yaml, line 3"),
        (holding("A"), r"b.yaml, line 2: .*only in letter case"),
        (holding("a/b"), r"b.yaml, line 1: .*not a plain folder name"),
        ("include: [study.yaml]", r"b.yaml, line 1: .*cycle: study.yaml → b.yaml → study.yaml"),
        ("\ninclude: [bb.yaml]", r"b.yaml, line 2: include: there is no file .*mean 'b.yaml'"),
        ("include: [.]", r"b.yaml, line 1: include: .* is a folder"),
        ("include: [3]", r"b.yaml, line 1: include: expected the path of a file"),
        (holding("b", "seed: 1"), r"b.yaml, line 5: seed: .*included file may not set it"),
        (holding("b", "data: sets"), r"b.yaml, line 5: data: .*included file may not set it"),
        ("experiment: {}", r"b.yaml, line 1: experiment: unknown key; did you mean 'experiments'"),
        ("experiments: [b]", r"b.yaml, line 1: experiments: must be keys and values"),
        ("experiments: {", r"b.yaml, line \d: not valid YAML"),
        ("format: 2", r"b.yaml, line 1: format: .*upgrade"),
        ("", r"b.yaml is not a study"),
    ],
)
def test_a_mistake_is_placed_in_its_own_file(text, message):
    write({MAIN: "include: [b.yaml]\n" + holding("a"), "b.yaml": text})
    with pytest.raises(StudyError, match=message):
        read_study(MAIN)


@pytest.mark.parametrize(
    ("module", "name", "limit"),
    [
        (includes, "MAX_FILES", 2),
        (includes, "MAX_BYTES", 150),
        (includes, "MAX_VALUES", 12),
        (study, "MAX_EXPERIMENTS", 1),
        (study, "MAX_POINTS", 1),
    ],
)
def test_limits_hold_for_all_files_together(monkeypatch, module, name, limit):
    monkeypatch.setattr(module, name, limit)
    write({MAIN: "include: [a.yaml, b.yaml]", "a.yaml": holding("a"), "b.yaml": holding("b")})
    assert read_study(Path("a.yaml")).experiments
    with pytest.raises(StudyError, match=rf"limit (of|is) {limit}\b"):
        read_study(MAIN)


def test_too_many_points_are_refused_before_any_is_validated(monkeypatch):
    monkeypatch.delattr(study, "read_experiment")
    swept = EXPERIMENT | {"sweep": {"world.sigma_w": list(range(500))}}
    write({MAIN: yaml.safe_dump({"experiments": {f"e{n}": swept for n in range(200)}})})
    with pytest.raises(StudyError, match="100,000 swept points in all are past the limit"):
        read_study(MAIN)


def test_too_many_jobs_are_refused_before_the_rest_are_planned(monkeypatch):
    monkeypatch.setattr("dualicl.plan.pipeline.MAX_JOBS", 2)
    write({MAIN: holding("a")})
    found = read_study(MAIN)
    found.experiments["never_reached"] = None
    with pytest.raises(StudyError, match="jobs are past the limit of 2"):
        plan(found)


@pytest.mark.parametrize(
    ("name", "source"), [("paper", "config.yaml"), ("survey", "workflow/studies/survey.yaml")]
)
def test_init_copies_a_shipped_study_whole_and_a_bare_copy_says_so(name, source):
    shutil.copy(ROOT / source, MAIN)
    assert "`dualicl init --from NAME` copies" in refusal("plan")
    dualicl("init", "--force", "--from", name)
    assert written_experiments(MAIN) == written_experiments(ROOT / source)
