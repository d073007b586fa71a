"""A job's result belongs to the files in its key, whatever happens to them and to their stamps."""

import json
import os
import py_compile
import textwrap
from pathlib import Path

import pytest
from examples import EXPERIMENT
from in_process import curve, pending, prepare, run_study, write_study

from dualicl import load_world, sample
from dualicl.core.errors import JobError
from dualicl.pipeline import execution
from dualicl.store import atomic
from dualicl.training.layout import RESUME_STATE
from dualicl.training.trainer import Trainer
from dualicl.usercode import files
from dualicl.usercode.files import content_digest, user_file
from dualicl.usercode.watch import watching

PROMPTS = {"kind": "prior", "k": [0, 2], "count": 40}
ZERO = {"kind": "ridge", "penalty": 1e15}
JOB = Path("store/evaluate/0")


def write(name, text="0"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def rewrite(name, text):
    """As `cp -p` would: the inode and the mtime stay."""
    before = Path(name).stat()
    Path(name).write_text(text)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def repoint(link, target):
    Path(link).unlink()
    Path(link).symlink_to(target)


def with_model(body, top="", **keys):
    source = f"import os\nimport numpy as np\n{top}\ndef predict(x, y, **_):\n"
    write("model.py", source + textwrap.indent(body, "    "))
    predictors = {"zero": ZERO, "mine": {"kind": "python", "target": "model.py:predict", **keys}}
    experiment = {"world": EXPERIMENT["world"], "prompts": PROMPTS, "predictors": predictors}
    write_study(experiment | {"compare_with": ["zero"]})


def answer():
    """The constant that the model predicts."""
    run_study()
    return round(curve("mine", "gap_to_zero")[0] ** 0.5, 6)


def planned(label):
    run = prepare()
    run.start()
    run.alive.close()
    (found,) = (j for j in run.pipeline.jobs.values() if label in (j.stage, j.label))
    for needed in found.inputs.values():
        execution.run(needed.folder)
    return found.folder


def warnings(label="mine: mine"):
    execution.run(folder := planned(label))
    return json.loads((folder / "record.json").read_text())["warnings"]


@pytest.fixture
def checkpoints():
    write("data/ckpt/v1/w.txt", "1")
    write("data/ckpt/v2/w.txt", "2")
    write("data/ckpt/.best/w.txt", "3")
    Path("data/ckpt/latest").symlink_to("v1")
    Path("current").symlink_to("data")
    os.utime("data/ckpt/v1", (0, 0))
    wait_for_the_clock()


def wait_for_the_clock():
    """File times advance in ticks, and a real job starts many ticks after the last edit."""
    write("tick")
    first = Path("tick").stat().st_ctime_ns
    while Path("tick").stat().st_ctime_ns == first:
        write("tick")


def stored(path):
    return {"depends": [user_file(path, None).model_dump()]}


PUT_BACK = {
    "edited": lambda: [rewrite("data/ckpt/v1/w.txt", text) for text in "71"],
    "hidden": lambda: [rewrite("data/ckpt/.best/w.txt", text) for text in "73"],
    "added": lambda: [
        write("data/ckpt/v1/new"),
        Path("data/ckpt/v1/new").unlink(),
        os.utime("data/ckpt/v1", (0, 0)),
    ],
    "relinked": lambda: [repoint("data/ckpt/latest", name) for name in ("v2", "v1")],
    "link above": lambda: [repoint("current", name) for name in ("other", "data")],
    "folder above": lambda: [Path("data").rename("aside"), Path("aside").rename("data")],
}


@pytest.mark.parametrize("change", PUT_BACK)
def test_a_change_that_is_undone_stops_the_job(checkpoints, change):
    params = stored("current/ckpt")
    with pytest.raises(JobError, match="changed while this job was running"), watching(params, JOB):
        PUT_BACK[change]()
    assert stored("current/ckpt") == params
    assert not atomic.preconditions


def test_by_products_and_neighbours_stop_nothing(checkpoints):
    with watching(stored("current/ckpt"), JOB):
        for name in ("data/notes", "data/ckpt/__pycache__/m.pyc", "data/ckpt/v1/.w.txt.swp"):
            write(name)
        atomic.write_text(Path("out"), "kept")
    assert Path("out").read_text() == "kept"


@pytest.mark.parametrize(
    ("name", "usual", "other", "read"),
    [
        ("w.txt", "1", "5", "value = np.loadtxt('w.txt')"),
        ("helper.py", "value = 1", "value = 5", "from helper import value"),
    ],
)
def test_a_stopped_job_stores_nothing_and_runs_again(name, usual, other, read):
    write(name, usual)
    write("meddle")
    body = f"""
if meddle := os.path.exists("meddle"):
    open({name!r}, "w").write({other!r})
{read}
if meddle:
    open({name!r}, "w").write({usual!r})
return 0 * y + value"""
    with_model(body, depends=[name] if name == "w.txt" else [])
    folder = planned("mine: mine")
    with pytest.raises(JobError, match=f"{name} changed while"):
        execution.run(folder)
    assert {path.name for path in folder.iterdir()} <= {"job.json", ".lock", ".failure"}
    Path("meddle").unlink()
    assert answer() == 1


def test_other_contents_of_a_prompts_file_do_not_reach_the_next_job(monkeypatch):
    from dualicl.prompts import file
    from dualicl.readers import prompts

    usual, read = "prompt,x1,x2,y\na,1,0,2\nb,0,1,2\n", prompts.read_prompts
    write("p.csv", usual)
    source = {"kind": "file", "path": "p.csv"}
    write_study({"world": EXPERIMENT["world"], "prompts": source, "predictors": {"zero": ZERO}})
    folder = planned("data")
    file._read.cache_clear()  # a job's process has not planned

    def read_other(*arguments):
        rewrite("p.csv", usual.replace(",2\n", ",9\n"))
        rows = read(*arguments)
        rewrite("p.csv", usual)
        return rows

    with monkeypatch.context() as patch, pytest.raises(JobError, match=r"p\.csv changed while"):
        patch.setattr(prompts, "read_prompts", read_other)
        execution.run(folder)
    run_study()
    assert curve("zero") == pytest.approx([4])


def test_a_folder_is_followed_through_links_and_hidden_folders(checkpoints):
    body = "return 0 * y + sum(np.loadtxt(f'data/ckpt/{n}/w.txt') for n in ('latest', '.best'))"
    for link, target in (("self", "."), ("up", "../.."), ("loop", "loop"), ("gone", "nowhere")):
        Path("data/ckpt", link).symlink_to(target)
    with_model(body, depends="data/ckpt")
    assert answer() == 1 + 3
    assert not pending() and not warnings()
    repoint("data/ckpt/latest", "v2")
    assert answer() == 2 + 3
    write("outside/w.txt", "4")
    repoint("data/ckpt/latest", "../../outside")
    assert answer() == 4 + 3
    rewrite("outside/w.txt", "5")
    rewrite("data/ckpt/.best/w.txt", "6")
    assert answer() == 5 + 6


def test_the_studys_own_folder_settles():
    write("helper.py", "value = 2")
    with_model("from helper import value\nreturn 0 * y + value", depends=".")
    assert answer() == 2
    for name in (".git/index", "__pycache__/m.pyc", ".snakemake/log", "env/pyvenv.cfg"):
        write(name)
    assert not pending()
    write(".settings/results")
    assert pending()


def test_a_model_folders_digest_is_that_of_the_release():
    """Kept replies are found by it."""
    write("model/config.json", "{}")
    plain = content_digest(Path("model"))
    write("model/.gitattributes")
    assert user_file("model", None, hidden=False).contents == plain
    assert plain == "9df1c274ba06313ce97952d48460c38f4804a0dd8ae5e18895c22a087216b4e0"
    assert content_digest(Path("model")) != plain


def test_a_remembered_digest_does_not_outlive_an_edit(monkeypatch):
    monkeypatch.setattr(files, "CLOCK_TICK_NS", 0)
    write("w.txt", "1")
    wait_for_the_clock()
    before = content_digest(Path("w.txt"))
    rewrite("w.txt", "2")
    assert content_digest(Path("w.txt")) != before


@pytest.mark.parametrize(
    "load",
    [
        "import importlib\nhelper = importlib.import_module('li' + 'b.helper')",
        "import sys\nsys.path.insert(0, os.path.abspath('lib'))\nimport helper\nsys.path.pop(0)",
        "import importlib.util as u\nspec = u.spec_from_file_location('h', 'lib/helper.py')\n"
        "spec.loader.exec_module(helper := u.module_from_spec(spec))",
    ],
)
def test_stale_bytecode_is_not_run(load):
    write("lib/helper.py", "value = 1")
    py_compile.compile("lib/helper.py")
    with_model("return 0 * y + helper.value", load, depends="lib")
    assert answer() == 1
    rewrite("lib/helper.py", "value = 2")
    assert answer() == 2
    assert not warnings()


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("os.chdir('data')", ""),
        ("DATA = os.path.abspath('data')", "os.chdir(DATA)\n"),
    ],
)
def test_a_model_may_change_its_directory(top, body, tmp_path):
    write("data/w.txt", "3")
    with_model(f"{body}return 0 * y + np.loadtxt('w.txt')", top, depends="data")
    assert answer() == 3
    assert Path.cwd() == tmp_path and not warnings()


WORLD = """
import os
import numpy as np
os.chdir(os.path.dirname(__file__) + "/data")

class World:
    def sample(self, rng, count, length):
        x, scale = rng.normal(size=(count, length, 2)), float(open("scale.txt").readline())
        return x, scale * x[..., 0], scale * x[..., 0]

    def posterior_mean(self, x, y):
        return float(open("guess.txt").read()) * x[..., 0]
"""


@pytest.fixture
def training():
    write("world.py", WORLD)
    write("data/scale.txt", "1\nunread")
    write("data/guess.txt", "1")
    world = {"kind": "python", "target": "world.py:World", "depends": "data/scale.txt"}
    net = {"kind": "transformer", "steps": 60, "batch_size": 4, "width": 8, "context": 3}
    predictors = {"net": net | {"checkpoint_seconds": 1e-9}, "bayes": "bayes"}
    write_study({"world": world, "prompts": PROMPTS, "predictors": predictors}, device="cpu")


def trained():
    execution.run(folder := planned("train"))
    return json.loads((folder / "record.json").read_text())


@pytest.mark.slow
def test_an_edit_of_a_worlds_data_trains_again(training):
    first = trained()
    rewrite("data/scale.txt", "1\nUNREAD")
    assert trained() != first


def test_no_checkpoint_is_made_from_other_contents(training, monkeypatch):
    from safetensors.numpy import load_file

    folder, advance = planned("train"), Trainer.advance

    def meddle(trainer):
        if meddling := trainer.step == 3 and (folder / RESUME_STATE).exists():
            rewrite("data/scale.txt", "9\nunread")
        advance(trainer)
        if meddling:
            rewrite("data/scale.txt", "1\nunread")

    with monkeypatch.context() as patch, pytest.raises(JobError, match=r"scale\.txt changed"):
        patch.setattr(Trainer, "advance", meddle)
        execution.run(folder)
    assert len(load_file(folder / RESUME_STATE)["losses"]) == 3
    assert trained()["resumed_from_step"] == 3


def test_a_world_that_changes_its_directory_does_not_move_a_notebook(training, tmp_path):
    write("world.yaml", "{kind: python, target: 'world.py:World'}")
    x, y, _ = sample(load_world("world.yaml"), 2, 3)
    assert (y == x[..., 0]).all() and Path.cwd() == tmp_path
