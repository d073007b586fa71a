"""What a user's code reads is followed without `depends`, or else the code runs every time."""

import os
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from examples import EXPERIMENT
from in_process import curve, pending, prepare, run_study, write_study
from safetensors.numpy import save_file

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.usercode import reads

PROMPTS = {"kind": "prior", "k": [0, 2], "count": 40}
ZERO = {"kind": "ridge", "penalty": 1e15}
NET = {"steps": 60, "batch_size": 4, "context": 3, "checkpoint_seconds": 1e-9}


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "old/study").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "old/study")
    for name in (reads.RUN_STARTED, "SCALE"):
        monkeypatch.setenv(name, "")  # so that it is put back
        monkeypatch.delenv(name)


def write(name, text="0"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(str(text))


def with_model(body, top="", file="model.py", **keys):
    """`body` sets `value`, which the model then predicts."""
    top = f"import os, sys\nfrom pathlib import Path\nimport numpy as np\n{top}"
    body = textwrap.indent(f"{body}\nreturn 0 * y + float(value)", "    ")
    write(file, f"{top}\ndef predict(x, y):\n{body}")
    predictors = {"zero": ZERO, "mine": {"kind": "python", "target": f"{file}:predict", **keys}}
    experiment = {"world": EXPERIMENT["world"], "prompts": PROMPTS, "predictors": predictors}
    write_study(experiment | {"compare_with": ["zero"]})


def keys():
    return set(prepare().pipeline.jobs)


def run():
    reads.begin_run()
    before = keys()
    run_study()
    assert keys() == before


def answer():
    run()
    return round(curve("mine", "gap_to_zero")[0] ** 0.5, 6)


def to_do():
    reads.begin_run()
    return pending()


def job(label):
    (found,) = (j for j in prepare().pipeline.jobs.values() if label in (j.label, j.stage))
    return found


def text(name, form="{}"):
    return lambda n: write(name, form.format(n))


def parquet(name):
    return lambda n: [write(name), pq.write_table(pa.table({"s": [n]}), name)]


def only(folder):
    return lambda n: [shutil.rmtree(folder, ignore_errors=True), write(f"{folder}/{n}.txt")]


def present(name, content=""):
    return lambda n: write(name, content) if n == 2 else Path(name).unlink(missing_ok=True)


def variable(n):
    os.environ["SCALE"] = str(n)


def optional_variable(n):
    return variable(n) if n == 2 else os.environ.pop("SCALE", None)


def torch_file(n):
    import torch

    torch.save(torch.tensor(n), "w.pt")


PQ, LIB = "import pyarrow.parquet as pq", text("../lib/helper.py", "value = {}")
#: How to make it 1 or 2; the top of the file; the function's body.
WAYS = {
    "numpy": (lambda n: np.save("scale.npy", n), "", "value = np.load('scale.npy')"),
    "on import": (text("s"), "value = Path(__file__).with_name('s').read_text()", ""),
    "hidden": (text(".cache/s"), "", "value = np.loadtxt('.cache/s')"),
    "chdir": (text("d/s"), "os.chdir('d')", "value = open('s').read()"),
    "sys.path": (LIB, "sys.path.append('../lib')\nfrom helper import value", ""),
    "importlib": (
        LIB,
        "import importlib.util as u\nat = Path(__file__).parents[1] / 'lib/helper.py'\n"
        "spec = u.spec_from_file_location('h', at)\n"
        "spec.loader.exec_module(h := u.module_from_spec(spec))",
        "value = h.value",
    ),
    "optional module": (
        present("../lib/extra.py", "value = 2"),
        "sys.path.append('../lib')\n"
        "try:\n from extra import value\nexcept ImportError:\n value = 1",
        "",
    ),
    "parquet": (
        parquet("run3.parquet"),
        PQ,
        "value = pq.read_table(f'run{3}.parquet')[0][0].as_py()",
    ),
    "parquet folder": (
        parquet("runs/a.parquet"),
        "from pyarrow.parquet import ParquetDataset",
        "value = next(map(ParquetDataset, ['runs'])).read()[0][0].as_py()",
    ),
    "safetensors": (
        lambda n: save_file({"s": np.array([n])}, "w"),
        "from safetensors import safe_open",
        "value = safe_open('w', framework='np').get_tensor('s')[0]",
    ),
    "torch": (torch_file, "import torch", "value = torch.load('w.pt', mmap=True)"),
    "exists": (present("flag"), "", "value = 1 + Path('flag').exists()"),
    "failed open": (
        present("f"),
        "",
        "try:\n value = 2 + len(open('f').read())\nexcept OSError:\n value = 1",
    ),
    "listdir": (only("d"), "", "value = os.listdir('d')[0][0]"),
    "glob": (only("d"), "import glob", "value = glob.glob('*/?.txt')[0][2]"),
    "rglob": (only("d"), "", "value = next(Path().rglob('?.txt')).stem"),
    "environ": (variable, "", "value = os.environ['SCALE']"),
    "unset": (optional_variable, "value = os.getenv('SCALE', 1)", ""),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[pytest.mark.slow] * (way == "torch")) for way in WAYS]
)
def test_a_change_runs_it_again_and_nothing_else_does(way, tmp_path, monkeypatch):
    make, top, body = WAYS[way]
    with_model(body, top)
    make(1)
    assert answer() == 1
    first = job("mine: mine").key
    make(2)
    assert reads.changed_reads(first) and to_do() == {"evaluate": 1}
    assert answer() == 2
    make(1)
    write("notes.md")
    assert not to_do() and answer() == 1
    (tmp_path / "old").rename(tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new/study")
    assert not to_do()
    make(2)
    assert not to_do() and answer() == 2


def test_a_copy_of_the_folder_follows_its_own_files(tmp_path, monkeypatch):
    with_model("s = Path(__file__).with_name('s')\nvalue = s.read_text() if s.exists() else 5")
    write("s", 1)
    assert answer() == 1
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "copy", symlinks=True))
    assert not to_do()
    Path("s").unlink()
    assert answer() == 5


def test_two_studies_with_the_same_code_may_share_a_store():
    for n in (1, 2):
        with_model("value = Path(__file__).with_name('s').read_text()")
        write(f"{n}/s", n)
        for name in ("model.py", "study.yaml"):
            Path(name).rename(f"{n}/{name}")
        run_study(f"{n}/study.yaml")
        assert curve("mine", "gap_to_zero")[0] == pytest.approx(n**2)
    assert not pending("1/study.yaml")


UNSEEN = {
    "subprocess": ("import subprocess", "value = subprocess.check_output(['cat', 's'])"),
    "compiled": ("from pyarrow import OSFile", "value = OSFile('s').read()"),
    "by name": (
        "import importlib",
        "value = importlib.import_module('pyarrow').OSFile('s').read()",
    ),
    "environment": ("", "value = dict(os.environ)['SCALE']"),
    "rewritten": ("", "value = open('s').read()\nPath('s').write_text(value)"),
}


@pytest.mark.parametrize("way", UNSEEN)
def test_code_whose_reads_cannot_be_seen_runs_every_time(way):
    with_model(UNSEEN[way][1], UNSEEN[way][0])
    for n in (1, 2):
        write("s", n), variable(n)
        assert answer() == n
    last = job("mine: mine")
    (warning,) = store.read_json(last.folder / store.RECORD)["warnings"]
    assert "model.py:predict" in warning and "depends" in warning
    assert to_do() == {"evaluate": 1} and reads.changed_reads(last.key)
    del os.environ[reads.RUN_STARTED]  # as in `bundle` and `prune`
    assert job("mine: mine").key == last.key


@pytest.mark.parametrize("depends", [[], ["s"]])
def test_declared_inputs_make_it_cached(depends):
    top = "import subprocess"
    body = "subprocess.run('cat s > made', shell=True)\nvalue = open('made').read()"
    write("s", 1)
    with_model(body, top, depends=depends)
    assert answer() == 1 and not to_do()
    write("s", 2)
    assert bool(to_do()) == bool(depends)
    with_model(body, top)
    assert answer() == 2


def test_libraries_scratch_files_and_a_jobs_own_variables_cause_no_rerun(monkeypatch):
    body = """
import logging, shutil, tempfile, scipy.signal
os.getenv("OMP_NUM_THREADS"), os.getenv("SLURM_JOB_ID"), shutil.get_terminal_size()
np.save("scratch.npy", y), np.load("scratch.npy")
if not os.path.exists("logs"):
    os.makedirs("logs")
print(len(y), file=open("logs/calls", "a"))
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "a").write_text("1")
    shutil.copy2(Path(folder, "a"), Path(folder, "b"))
    value = Path(folder, max(os.listdir(folder))).read_text()"""
    with_model(body)
    assert answer() == 1
    for name in ("OMP_NUM_THREADS", "SLURM_JOB_ID", "COLUMNS", "TMPDIR"):
        monkeypatch.setenv(name, "7")
    write("scratch.npy"), write("logs/calls")
    write("model.py", Path("model.py").read_text() + "  # a comment")
    assert not to_do()


def test_a_cache_of_its_own_may_be_deleted_but_not_changed():
    with_model("if not os.path.exists('c.npy'):\n np.save('c.npy', 1)\nvalue = np.load('c.npy')")
    assert answer() == 1 and not to_do()
    Path("c.npy").unlink()
    assert not to_do()
    np.save("c.npy", 2)
    assert answer() == 2


def test_a_variables_value_is_kept_nowhere_and_its_digest_only_in_the_trace():
    os.environ["SCALE"] = secret = "not" + "-for-others"
    with_model("value = len(os.environ['SCALE'])")
    run()
    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert not [path for path in files if secret.encode() in files[path]]
    (trace,) = (path for path in files if reads.variable_digest(secret).encode() in files[path])
    assert trace.is_relative_to(reads.READS)


@pytest.mark.parametrize("damage", [Path.unlink, write])
def test_a_result_whose_trace_is_lost_is_not_used(damage):
    with_model("value = open('s').read()")
    write("s", 1)
    run()
    for file in reads.READS.glob("*/*"):
        damage(file)
    write("s", 2)
    assert answer() == 2


@pytest.fixture
def meddling(monkeypatch):
    """User's code that calls `builtins.meanwhile` stands still while someone else acts."""
    import builtins

    from dualicl.usercode.code import now_running

    def install(action):
        def meanwhile():
            running, now_running[:] = now_running[:], []
            try:
                action()
            finally:
                now_running[:] = running

        monkeypatch.setattr(builtins, "meanwhile", meanwhile, raising=False)

    return install


def test_a_file_that_changes_under_the_job_stops_it(meddling):
    with_model("value = open('s').read()\nmeanwhile()")
    write("s", 1)
    meddling(lambda: [write("s", n) for n in (22, 1)])
    with pytest.raises(JobError, match="s changed while"):
        run_study()
    meddling(lambda: None)
    assert answer() == 1


WORLD = """
import numpy as np
START = np.loadtxt("start")
class World:
    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 2))
        return x, START * x[..., 0], START * x[..., 0]

    def posterior_mean(self, x, y):
        open("note").close()
        return START * x[..., 0]
"""


def test_a_worlds_reads_are_followed_by_the_jobs_that_make_them():
    write("world.py", WORLD), write("start", 1), write("note")
    world = {"kind": "python", "target": "world.py:World"}
    write_study({"world": world, "prompts": PROMPTS, "predictors": {"bayes": "bayes", "z": ZERO}})
    run()
    risk = curve("z")
    write("note", "changed")
    assert "data" not in to_do() and to_do()["evaluate"]
    write("start", 2)
    run()
    assert curve("z") == pytest.approx(4 * np.array(risk))


MODULE = """
import numpy as np, torch
class Layer(torch.nn.Module):
    def __init__(self, d=1, width=1):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, y=None):
        self.calls += self.training
        if self.calls == 20:  # long after the start, and once
            self.weight.data *= float(np.loadtxt("s"))
        if self.calls == 30:
            meanwhile()
        return self.weight * (x if y is None else x[..., 0])
"""


def with_network(steps=60, **kind):
    write("net.py", MODULE)
    net = NET | {"steps": steps} | (kind or {"kind": "network", "module": "net.py:Layer"})
    experiment = {"world": EXPERIMENT["world"], "prompts": PROMPTS, "predictors": {"net": net}}
    write_study(experiment, device="cpu")


def record():
    run()
    return store.read_json(job("train").folder / store.RECORD)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [{}, {"kind": "transformer", "backbone": "net.py:Layer"}])
def test_a_killed_training_resumes_only_with_the_files_that_it_read(meddling, kind):
    with_network(**kind)
    write("s", 1)
    meddling(lambda: 1 / 0)
    with pytest.raises(JobError):
        run_study()
    meddling(lambda: None)
    write("s", 2)
    assert record()["resumed_from_step"] == 0
    write("s", 1)
    assert record()["resumed_from_step"] > 20 and not to_do()
    write("s", 3)
    assert to_do()["train"] == 1


@pytest.mark.slow
def test_more_steps_follow_what_the_shared_steps_read(meddling):
    meddling(lambda: None)
    with_network()
    write("s", 1)
    run()
    with_network(steps=80)
    assert record()["continued"]["steps_reused"] > 20
    write("s", 2)
    assert pending(reuse="parameters")["train"] == 1
    assert "continued" not in record()
