"""A stored training is adopted when the code's behaviour is unchanged, and only then."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import yaml
from examples import random_world, study
from in_process import dualicl, prepare, write_study
from numpy.random import default_rng
from safetensors.torch import load_file, save_file
from workspaces import ROOT

from dualicl.core.errors import JobError
from dualicl.core.spec import plain
from dualicl.pipeline import execution
from dualicl.store.contents import is_intact
from dualicl.training import adoption
from dualicl.training.layout import BEHAVIOUR, RESUME_STATE
from dualicl.training.long_run import train
from dualicl.training.recipe import Training
from dualicl.training.rehearsal import Rehearser
from dualicl.training.released import released_plan
from dualicl.training.trainer import Trainer

pytestmark = pytest.mark.xdist_group("adoption")
RELEASE = "fb14811"
NET = {"kind": "transformer", "steps": 120, "batch_size": 8, "width": 16, "context": 6}
NET |= {"recipe": "fast_v1"}
STUDY = study({"predictors": {"net": NET}, "figures": {}, "bounds": []}, device="cpu")
#: Runs the study's training with whichever code is on the path, and prints its folder.
TRAIN = """
import pathlib
try:
    from dualicl.pipeline.execution import run as run_job
    from dualicl.pipeline.run import Run
except ModuleNotFoundError:  # the release
    from dualicl.job import run as run_job
    from dualicl.run import Run
run = Run.from_command_line([pathlib.Path("study.yaml")], {})
run.start()
(training,) = (job for job in run.pipeline.jobs.values() if job.stage == "train")
run_job(training.folder)
print(training.folder)
"""


def train_with(source, place):
    environment = os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", TRAIN], cwd=place, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return place / done.stdout.splitlines()[-1]


def record(folder):
    return json.loads((folder / "record.json").read_text())


def same_model(one, other):
    one, other = (load_file(folder / "model.safetensors") for folder in (one, other))
    return all(torch.equal(one[name], other[name]) for name in one)


def with_study(place):
    place.mkdir(exist_ok=True)
    (place / "study.yaml").write_text(yaml.safe_dump(STUDY))
    return place


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return train_with(ROOT / "src", with_study(tmp_path_factory.mktemp("today")))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The same training by the release's own code, where the history is at hand."""
    place = with_study(tmp_path_factory.mktemp("released"))
    (place / "study.yaml").write_text(yaml.safe_dump(STUDY).replace("fast_v1", "fast"))
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=place, check=True)
    return train_with(place / "src", place)


def stock(place, *trainings):
    with_study(place)
    for folder in filter(None, trainings):
        shutil.copytree(folder, place / "store" / "train" / folder.name)


def copy_of_code(place):
    return shutil.copytree(ROOT / "src", place / "src", ignore=shutil.ignore_patterns("*.pyc"))


def train_here(**config):
    run = prepare(**config)
    run.start()
    (training,) = (planned for planned in run.pipeline.jobs.values() if planned.stage == "train")
    execution.run(training.folder)
    run.alive.release()
    return training.folder


@pytest.fixture
def forerunner(today, tmp_path, monkeypatch):
    """Today's training, under the key that other code would have given it."""
    monkeypatch.chdir(with_study(tmp_path))
    return shutil.copytree(today, tmp_path / "store" / "train" / ("0" * 20))


def test_a_training_of_the_release_is_adopted_and_the_plan_says_so(
    released, today, tmp_path, monkeypatch
):
    if not released:
        pytest.skip("this copy has no git history")
    stock(tmp_path, released)
    monkeypatch.chdir(tmp_path)
    assert f"it adopts store/train/{released.name}" in dualicl("plan")
    folder = train_here()
    adopted = record(folder)["adopted"]
    assert adopted["from"] == f"train/{released.name}"
    assert adopted["trained"]["cpu_seconds"] == record(released)["cpu_seconds"]
    assert same_model(folder, today)
    assert (folder / "loss.parquet").read_bytes() == (today / "loss.parquet").read_bytes()
    (line,) = (line for line in dualicl("plan").splitlines() if line.startswith("Adopted"))
    assert "first 10 steps" in line and "all 120 steps" in line


def test_a_harmless_edit_of_every_module_trains_nothing(today, tmp_path):
    stock(tmp_path, today)
    source = copy_of_code(tmp_path)
    for path in source.rglob("*.py"):
        path.write_text(path.read_text() + "\nEDITED = 'reworded'\n")
    folder = train_with(source, tmp_path)
    assert folder.name != today.name
    assert record(folder)["adopted"]["from"] == f"train/{today.name}"
    assert same_model(folder, today)


MUTATIONS = {
    "sampler": ("core/draws.py", "standard_normal(shape)", "standard_normal(shape) * 1.0001"),
    "initialisation": ("training/trainer.py", "INITIALISATION, seeds[1]", "INITIALISATION, 7"),
    "loss": ("nn/heads.py", "F.mse_loss(", "2 * F.huber_loss("),
    "optimiser": ("training/trainer.py", "(0.9, 0.99)", "(0.9, 0.991)"),
    "the last tenth of the schedule": (
        "training/recipe.py",
        "self.steps), 1 - step / self.steps)",
        "self.steps), 1 - step / self.steps) * (0.9 if step > 0.9 * self.steps else 1)",
    ),
    "one late batch": (
        "training/recipe.py",
        "// growing) // 8)",
        "// growing) // 8) + (step == self.steps - 3)",
    ),
    "the last tenth, inside the step": (
        "training/trainer.py",
        "= plan.rate",
        "= plan.rate * (0.9 if self.step > 0.9 * self.recipe.steps else 1)",
    ),
    "an optimiser that counts its own steps": (
        "training/muon.py",
        "        for group in self.param_groups:\n",
        "        self.calls = getattr(self, 'calls', 0) + 1\n"
        "        for group in self.param_groups:\n"
        "            group['momentum'] = 0.5 if self.calls > 100 else 0.95\n",
    ),
    "the saved model": (
        "training/long_run.py",
        "        save_network(weights_path(folder),",
        "        next(trainer.network.parameters()).data *= 0.99\n"
        "        save_network(weights_path(folder),",
    ),
}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_an_edit_that_changes_behaviour_trains_again(today, released, tmp_path, mutation):
    stock(tmp_path, today, released)
    module, old, new = MUTATIONS[mutation]
    path = copy_of_code(tmp_path) / "dualicl" / module
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    folder = train_with(tmp_path / "src", tmp_path)
    assert record(folder)["resumed_from_step"] == 0
    assert record(folder)["not_adopted"].keys() == {
        f"train/{other.name}" for other in (today, released) if other
    }
    assert not same_model(folder, today)


def test_a_constraint_that_only_trained_weights_reach_trains_again(forerunner, monkeypatch):
    name, take = "backbone.blocks.0.mlp.down.weight", Trainer.take
    limit = 0.99 * float(load_file(forerunner / "model.safetensors")[name].norm())

    def constrained(trainer, plan):
        loss, weights = take(trainer, plan), trainer.network.get_parameter(name).data
        weights *= min(1, limit / weights.norm())
        return loss

    monkeypatch.setattr(Trainer, "take", constrained)
    assert "would not allow its weights" in str(record(train_here())["not_adopted"])


WORLD = """
class World:
    def sample(self, rng, count, length):
        x = rng.normal(size=(count, length, 2))
        y = x @ rng.normal(size=(count, 2, 1))
        y[rng.random(count) < 0.002] += {outlier}
        return x, y[..., 0], y[..., 0]
NOTE = "{note}"
"""


def test_a_users_world_of_another_text_must_draw_the_same_data_at_every_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def trained(name, outlier):
        (tmp_path / f"{name}.py").write_text(WORLD.format(outlier=outlier, note=name))
        world = {"kind": "python", "target": f"{name}.py:World"}
        net = NET | {"batch_size": 2, "steps": 600}
        write_study(
            {"world": world, "prompts": {"kind": "prior", "k": 3}, "predictors": {"n": net}}
        )
        return record(train_here(device="cpu"))

    trained("clean", 0)
    assert "same data at all 600 steps" in trained("reworded", 0)["adopted"]["evidence"][-1]
    assert "drew other data" in str(trained("outliers", 100)["not_adopted"])


def test_a_hidden_file_that_the_release_ignored_costs_no_training(released, tmp_path, monkeypatch):
    if not released:
        pytest.skip("this copy has no git history")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.py").write_text(WORLD.format(outlier=0, note=""))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/.gitkeep").touch()
    world = {"kind": "python", "target": "w.py:World", "depends": "data"}
    prompts = {"kind": "prior", "k": 3}
    mine = {"world": world, "prompts": prompts}
    write_study(mine | {"predictors": {"net": NET | {"recipe": "fast"}}}, device="cpu")
    theirs = train_with(released.parents[2] / "src", tmp_path)
    write_study(mine | {"predictors": {"net": NET}}, device="cpu")
    assert record(train_here())["adopted"]["from"] == f"train/{theirs.name}"


def test_the_strict_rule_takes_only_what_the_same_source_trained(forerunner):
    assert "adopted" in record(train_here(reuse="source"))  # the source is the same
    for folder in forerunner.parent.iterdir():
        if folder != forerunner:
            shutil.rmtree(folder)
    description = json.loads((forerunner / "job.json").read_text())
    description["code"]["dualicl.training.muon"] = "reworded"
    (forerunner / "job.json").write_text(json.dumps(description))
    assert "adopted" in record(train_here())
    strict = record(train_here(reuse="source"))
    assert "adopted" not in strict and strict["resumed_from_step"] == 0


@pytest.mark.parametrize("name", ["model.safetensors", "step-100.safetensors", RESUME_STATE])
@pytest.mark.parametrize("checksums", [True, False])
def test_damaged_weights_are_not_adopted(forerunner, name, checksums):
    path = forerunner / name
    if checksums:
        content = bytearray(path.read_bytes())
        content[-1] ^= 1
        path.write_bytes(content)
    else:  # as the release wrote them
        tensors = {key: 1.01 * value for key, value in load_file(path).items()}
        save_file(tensors, path)
        sizes = {key: (forerunner / key).stat().st_size for key in record(forerunner)["files"]}
        (forerunner / "record.json").write_text(json.dumps({"files": sizes}))
    found = record(train_here())
    assert found["resumed_from_step"] == 0 and found["not_adopted"]


def test_pruning_spares_a_training_until_it_has_been_adopted(forerunner):
    run = prepare()
    run.start()
    run.alive.release()
    dualicl("prune", "--delete")
    folder = train_here()
    assert "adopted" in record(folder)
    dualicl("prune", "--delete")
    assert not forerunner.exists() and is_intact(folder)


def test_an_unfinished_job_of_the_release_asks_to_be_planned_again(released, tmp_path):
    if not released:
        pytest.skip("this copy has no git history")
    folder = shutil.copytree(released, tmp_path / "store" / "train" / released.name)
    execution.run(folder)
    (folder / "record.json").unlink()
    with pytest.raises(JobError, match="changed after this job was planned; run the study again"):
        execution.run(folder)


def test_a_training_of_unknown_code_is_not_adopted(forerunner):
    (forerunner / BEHAVIOUR).unlink()
    (forerunner / "record.json").unlink()
    assert "no record" in str(record(train_here())["not_adopted"])


def test_an_interrupted_training_is_adopted_and_goes_on(forerunner, today, monkeypatch):
    own = train_here()
    for folder in (own, forerunner):
        shutil.rmtree(folder)
    advance = Trainer.advance

    def stop_at_50(trainer):
        advance(trainer)
        if type(trainer) is Trainer and trainer.step == 50:
            os.kill(os.getpid(), 15)

    with monkeypatch.context() as patch, pytest.raises(Exception, match="SIGTERM at step 50"):
        patch.setattr(Trainer, "advance", stop_at_50)
        train_here()
    own.rename(forerunner)
    folder = train_here()
    assert record(folder)["resumed_from_step"] == 50 and "adopted" in record(folder)
    assert same_model(folder, today)


@pytest.mark.parametrize(("change", "adopted"), [(1, True), (1.01, False)])
def test_a_device_that_does_not_repeat_itself_is_judged_by_its_own_noise(
    tmp_path, monkeypatch, change, adopted
):
    take, rng = Trainer.take, default_rng(0)

    def noisy(scale):
        return lambda self, plan: take(
            self, plan._replace(rate=plan.rate * scale * (1 + 1e-6 * rng.normal()))
        )

    recipe = Training(recipe="paper", lr=1e-3, layers=1, heads=1, steps=40, width=8, batch_size=4)
    old, new = (tmp_path / name for name in ("old", "new"))
    old.mkdir(), new.mkdir()
    rehearser = Rehearser(random_world(rng, 2, 3), recipe, (0, 0), torch.device("cpu"), tmp_path)
    (old / "job.json").write_text(json.dumps({"params": {"world": plain(rehearser.world)}}))
    monkeypatch.setattr(adoption, "EXACT_DEVICES", ())
    monkeypatch.setattr(Trainer, "take", noisy(1))
    adoption.prepare(rehearser, old, [])
    train(rehearser.trainer(), old, {}, "old")
    monkeypatch.setattr(Trainer, "take", noisy(change))
    assert ("adopted" in adoption.prepare(rehearser, new, [old])) == adopted


@pytest.mark.parametrize("schedule", [None, "constant", "linear", "cosine", "inverse_sqrt"])
@pytest.mark.parametrize("name", ["fast_v1", "paper"])
def test_the_released_recipes_keep_their_schedules(name, schedule):
    ramps = {"points": {"start": 3, "by": 2, "every": 5}, "dimensions": {"start": 1, "every": 9}}
    shape = {"schedule": schedule, "warmup": 0.1 if schedule else 0, "curriculum": ramps}
    recipe = Training(recipe=name, steps=211, **shape)
    for step in range(recipe.steps):
        assert recipe.plan_at(step, 7) == released_plan(recipe, 7, step)
