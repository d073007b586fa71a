"""A training is reused if its parameters and the code that determines it are the same."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
from examples import EXPERIMENT
from in_process import curve, run_study, write_study
from safetensors.torch import load_file
from workspaces import ROOT

from dualicl.core.stopwatch import Stopwatch
from dualicl.pipeline import execution
from dualicl.plan.pipeline import plan
from dualicl.plan.reuse import made_by_other_code, notices
from dualicl.plan.study import read_study
from dualicl.report.methods import methods
from dualicl.store import fingerprint, tables
from dualicl.store.atomic import write_json
from dualicl.training.continuation import Shortcuts
from dualicl.training.layout import RESUME_STATE
from dualicl.training.long_run import pretrain

FIXTURES = ROOT / "tests" / "fixtures"
NET = {"kind": "transformer", "steps": 12, "batch_size": 4, "layers": 1, "width": 8, "context": 5}
OWN_NET = {"kind": "network", "module": "net.py:Net", "steps": 60, "batch_size": 4, "context": 5}
OWN_WORLD = {"kind": "python", "target": "world.py:World"}
NETWORK = """
import torch

FREEZE_AFTER, LARGEST_LABEL = 100_000, 1e9

class Net(torch.nn.Module):
    def __init__(self, d):
        super().__init__()
        self.body, self.head = torch.nn.Linear(d + 1, 4), torch.nn.Linear(4, 1)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, y):
        self.calls += self.training
        before = torch.nn.functional.pad(y[:, :-1], (1, 0)).clamp(-LARGEST_LABEL, LARGEST_LABEL)
        states = self.body(torch.cat([x, before[..., None]], dim=-1))
        return self.head(states.detach() if self.calls > FREEZE_AFTER else states)[..., 0]
"""
WORLD = """
class World:
    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 2))
        y = (x @ rng.normal(size=(count, 2, 1)))[..., 0]
        return x, y, y
"""


def ask_for(net=NET, world=EXPERIMENT["world"]):
    Path("net.py").write_text(NETWORK)
    Path("world.py").write_text(WORLD)
    prompts = {"kind": "prior", "k": [0, 3], "count": 20}
    write_study({"world": world, "prompts": prompts, "predictors": {"net": net}}, device="cpu")


def training(**settings):
    jobs = plan(read_study(Path("study.yaml"), settings, [])).jobs.values()
    (job,) = (job for job in jobs if job.stage == "train")
    return job


def trained():
    job = training()
    write_json(job.folder / "job.json", job.description())
    execution.run(job.folder)
    return job.folder


def by_other_code(folder, name="0" * 20, **record):
    """Move a training to a key that other code would have given it."""
    for part in (folder, Path("store/reads", folder.name)):
        if part.exists():
            part.rename(part.with_name(name))
    other = folder.with_name(name)
    for file, changes in (("job.json", {"code": {}}), ("record.json", record)):
        write_json(other / file, json.loads((other / file).read_text()) | changes)
    return other


def replace_in(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def same_weights(one, other, within=0):
    one, other = (load_file(folder / "model.safetensors") for folder in (one, other))
    return all(torch.allclose(one[name], other[name], rtol=0, atol=within) for name in one)


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Appends a line to the files that match, in a copy of the source that keys then come from."""
    copy = tmp_path / "src" / "dualicl"
    shutil.copytree(ROOT / "src" / "dualicl", copy, ignore=shutil.ignore_patterns("__pycache__"))

    def forget():
        for value in vars(fingerprint).values():
            getattr(value, "cache_clear", int)()

    def append(*patterns, line="EDITED = True"):
        for pattern in patterns:
            paths = list(copy.glob(pattern))
            assert paths, pattern
            for path in paths:
                path.write_text(f"{path.read_text()}\n{line}\n")
        forget()

    monkeypatch.setattr(fingerprint, "SOURCE_ROOT", copy.parent)
    yield append
    forget()


@pytest.mark.slow
def test_edits_to_the_sampler_network_loss_optimiser_or_schedule_change_the_key(edit):
    ask_for()
    job = training()
    names = "worlds.linear_mixture core.draws nn.fast nn.heads training.batches training.trainer"
    names += " training.muon training.recipe training.schedules"
    assert {f"dualicl.{name}" for name in names.split()} <= job.code.keys()
    edit("nn/heads.py")
    assert training().key != job.key


@pytest.mark.slow
@pytest.mark.parametrize("study", [(), (OWN_NET, OWN_WORLD)], ids=["ours", "users"])
def test_edits_that_cannot_reach_the_weights_leave_the_key(edit, study):
    ask_for(*study)
    key = training().key
    packages = "figures report results store pipeline plan stages inference metrics evaluation"
    edit(*(f"{package}/**/*.py" for package in packages.split()))
    edit(*(f"nn/{name}.py" for name in ("predicting", "devices", "gpu_locks", "causality")))
    edit(*(f"usercode/{name}.py" for name in ("peeking", "watch", "reads", "files")))
    edit("core/prediction.py", "core/sufficient.py", "training/stored.py")
    edit("training/trainer.py", line="# a comment")
    assert training().key == key


def test_an_edit_to_the_posterior_changes_the_key_of_a_model_that_it_teaches(edit):
    ask_for(NET | {"target": "posterior"})
    key = training().key
    edit("inference/linear_mixture.py")
    assert training().key != key


@pytest.mark.parametrize(
    "study",
    [
        (NET,),
        (NET | {"target": "posterior", "recipe": "paper", "heads": 1, "schedule": "cosine"},),
        (NET | {"head": "distribution", "backbone": "delta_rule"},),
        (OWN_NET | {"steps": 3}, OWN_WORLD),
    ],
    ids=["fast", "taught", "mixer", "users"],
)
def test_the_key_covers_every_module_that_a_training_runs_but_those_for_files(study):
    ask_for(*study)
    job, ran = training(), set()
    importlib.import_module("torch._dynamo")  # the optimisers do, which is slow under a profiler
    sys.setprofile(lambda frame, *_: ran.add(frame.f_globals.get("__name__", "")))
    try:
        pretrain(job.params, torch.device("cpu"), Path(), "", Stopwatch(), Shortcuts({}))
    finally:
        sys.setprofile(None)
        torch.set_flush_denormal(False)
    outside = {name.removeprefix("dualicl.") for name in ran - job.code.keys() if "dualicl" in name}
    assert "dualicl.training.trainer" in ran
    loading = {f"usercode.{name}" for name in ("code", "imports", "sources", "scripted", "tracing")}
    assert {name for name in outside if not name.startswith("store")} <= loading


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"), [("100_000", "50"), ("1e9", "3.0")], ids=["late freeze", "clipped labels"]
)
def test_an_edit_to_a_users_network_trains_again_under_either_rule(old, new):
    ask_for(OWN_NET)
    first = trained()
    replace_in("net.py", old, new)
    assert not training(reuse="parameters").folder.exists()
    assert not same_weights(first, trained())


def test_clipping_rare_labels_in_our_batches_trains_again_and_the_run_says_so_first(edit):
    ask_for()
    first = trained()
    edit("training/batches.py", line="Batches._target = lambda self, s: s.y.clip(-9, 9)")
    job = training()
    assert not job.folder.exists() and not job.reused
    assert made_by_other_code([job]) == {job: first}
    (notice,) = notices([job], [job])
    assert all(part in notice for part in ("1 stored", "CPU core", "reuse: parameters"))
    assert training(reuse="parameters").folder == first


def test_the_rule_is_in_no_key():
    ask_for()
    folder = trained()
    for rule in ("source", "parameters", "behaviour"):
        job = training(reuse=rule)
        assert job.folder == folder and not job.reused and not notices([], [job])


def test_the_latest_intact_training_is_served_and_the_jobs_own_comes_first():
    ask_for()
    older = by_other_code(trained(), "f" * 20, started="2001")
    newer = by_other_code(trained(), "0" * 20, started="2002")
    assert training(reuse="parameters").folder == newer
    weights = newer / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\0\1\2\3")
    assert training(reuse="parameters").folder == older
    (older / "record.json").unlink()
    assert not training(reuse="parameters").reused
    by_other_code(trained(), "1" * 20, started="2999")
    own = trained()
    assert training(reuse="parameters").folder == own


@pytest.mark.parametrize("change", [{"steps": 13}, {"lr": 0.01}, {"seeds": [1]}], ids=str)
def test_other_parameters_are_not_served(change):
    ask_for()
    by_other_code(trained())
    ask_for(NET | change)
    assert not training(reuse="parameters").reused


@pytest.mark.parametrize("stored", ["auto", "bfloat16"])
def test_float32_is_never_served_by_a_training_that_may_have_been_in_bfloat16(stored):
    ask_for(NET | {"precision": stored})
    by_other_code(trained())
    assert training(reuse="parameters").reused
    ask_for(NET | {"precision": "float32"})
    assert not training(reuse="parameters").reused


def test_a_users_code_is_served_wherever_it_lies_now():
    ask_for(world=OWN_WORLD)
    other = by_other_code(trained())
    Path("moved").mkdir()
    Path("world.py").rename("moved/world.py")
    replace_in("study.yaml", "world.py", "moved/world.py")
    assert training(reuse="parameters").folder == other


def test_a_training_that_read_a_file_which_no_key_followed_is_not_served():
    ask_for(world=OWN_WORLD)
    warning = "world.py:World reads scale.npy, which is not under its `depends`: list it there"
    by_other_code(trained(), warnings=[warning])
    assert not training(reuse="parameters").reused


@pytest.mark.parametrize("what", ["the file", "its trace"])
def test_a_training_is_not_served_once_what_it_read_is_changed_or_unknown(what):
    ask_for(world=OWN_WORLD)
    Path("scale.txt").write_text("1")
    replace_in("world.py", "x, y, y", "x, y * float(open('scale.txt').read()), y")
    by_other_code(trained())
    assert training(reuse="parameters").reused
    Path("scale.txt").write_text("20") if what == "the file" else shutil.rmtree("store/reads")
    assert not training(reuse="parameters").reused


def test_weights_that_were_adopted_across_an_edit_of_the_users_code_are_not_served():
    ask_for(world=OWN_WORLD)
    source = by_other_code(trained(), "a" * 20)
    same = by_other_code(trained(), "b" * 20, adopted={"from": f"train/{source.name}"})
    assert training(reuse="parameters").folder == same
    replace_in("world.py", "x, y, y", "x, y.clip(-9, 9), y")
    by_other_code(trained(), "c" * 20, adopted={"from": f"train/{source.name}"})
    assert not training(reuse="parameters").reused


def stock(version):
    shutil.copytree(FIXTURES / f"training-{version}" / "train", "store/train")
    shutil.copy(FIXTURES / f"training-{version}" / "study.yaml", "study.yaml")
    (folder,) = Path("store/train").iterdir()
    if version == "0.1":
        assert not training(reuse="parameters").reused  # its `fast` is another recipe
        replace_in("study.yaml", "recipe: fast", "recipe: fast_v1")
    return folder


@pytest.mark.parametrize("version", ["0.1", "0.3"])
def test_a_training_of_an_earlier_release_is_served_unchanged_and_the_results_say_so(version):
    folder = stock(version)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert not training().reused
    job = training(reuse="parameters")
    assert job.reused and job.folder == folder and len(notices([], [job])) == 1
    run_study(reuse="parameters", set="experiments.mine.figures={}")
    assert curve("net") and list(folder.parent.iterdir()) == [folder]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    facts = tables.read(Path("results/mine"), "facts")
    assert [row["series"] for row in facts if row["name"] == "reused"] == ["net"]
    record = json.loads((folder / "record.json").read_text())
    assert "reused" in methods([record | {"reused": True}])["Training"]
    assert "reused" not in methods([record])["Training"]


@pytest.mark.parametrize(
    ("version", "state", "step"), [("0.1", RESUME_STATE, 24), ("0.3", ".branch-13.safetensors", 13)]
)
def test_a_stored_resume_state_goes_on_to_the_stored_weights(version, state, step):
    stored, folder = stock(version), training().folder
    folder.mkdir()
    for snapshot in stored.glob("step-*"):
        shutil.copy(snapshot, folder)
    shutil.copy(stored / state, folder / RESUME_STATE)
    assert json.loads((trained() / "record.json").read_text())["resumed_from_step"] == step
    assert same_weights(folder, stored, within=1e-3)  # another processor rounds otherwise
