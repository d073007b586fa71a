"""A run of another length goes on from stored work, and ends as an unbroken one would."""

import json
import shutil
from pathlib import Path

import pytest
from examples import EXPERIMENT
from in_process import dualicl, prepare, write_study

from dualicl.pipeline import execution
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer

NET = {"kind": "transformer", "layers": 1, "width": 8, "heads": 1, "batch_size": 8, "context": 5}


def asking_for(**keys):
    shared = {key: EXPERIMENT[key] for key in ("world", "prompts")}
    write_study(shared | {"predictors": {"net": NET | keys}}, device="cpu")


def trained(**keys):
    asking_for(**keys)
    run = prepare()
    run.start()
    (training,) = (job for job in run.pipeline.jobs.values() if job.stage == "train")
    execution.run(training.folder)
    run.alive.close()
    return training.folder


def files(folder):
    paths = [*folder.glob("*.safetensors"), folder / "loss.parquet"]
    return {path.name: path.read_bytes() for path in paths}


def reused(folder):
    record = json.loads((folder / "record.json").read_text())
    return record.get("continued", {}).get("steps_reused", 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "steps", "expected"),
    [
        ({}, 150, 31),  # up to the cooldown
        ({}, 75, 26),  # but for the 5 steps from one kept state to the new first third
        ({"schedule": "constant"}, 200, 60),
        ({"recipe": "paper", "lr": 0.01}, 90, 50),
        ({"recipe": "paper", "lr": 0.01}, 40, 21),  # from 13 to 20, and from 26 to 40
        ({"recipe": "fast_v1"}, 150, 0),
        ({"schedule": "cosine"}, 150, 0),
    ],
    ids=str,
)
def test_another_length_gives_the_files_of_an_unbroken_run(monkeypatch, keys, steps, expected):
    first, taken, advance = trained(steps=60, **keys), [], Trainer.advance

    def counting(trainer):
        taken.append(True)
        advance(trainer)

    before = files(first)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "advance", counting)
        folder = trained(steps=steps, **keys)
    assert (reused(folder), sum(taken)) == (expected, steps - expected)
    continued = files(folder)
    assert files(first) == before
    shutil.rmtree("store")
    assert files(trained(steps=steps, **keys)) == continued


def test_a_continued_run_can_be_continued_and_plan_and_prune_know_of_it():
    first = trained(steps=40)
    second = trained(steps=80)
    shutil.rmtree(first)
    asking_for(steps=240)
    assert f"goes on from {second}, which shares its first 41 steps" in dualicl(
        "plan", "study.yaml"
    )
    dualicl("prune", "--delete")
    assert reused(trained(steps=240)) == 41


@pytest.mark.slow
def test_damaged_or_unrelated_work_is_not_used():
    first = trained(steps=60)
    assert not reused(trained(steps=200, lr=0.011)) and not reused(trained(steps=200, seeds=[1]))
    state = first / ".branch-31.safetensors"
    state.write_bytes(state.read_bytes()[:-4] + b"\0\1\2\3")
    folder = trained(steps=200)
    assert reused(folder) == 20
    continued = files(folder)
    shutil.rmtree(Path("store"))
    assert files(trained(steps=200)) == continued


@pytest.mark.parametrize("steps", [20, 33, 500, 2001])
def test_fast_shares_all_but_its_cooldown_with_any_longer_run(steps):
    short, long = Training(steps=steps), Training(steps=3 * steps + 1)
    shared = short.steps_shared_with(long.steps)
    assert shared == steps // 2 + 1 and short.rate_at(steps - 1) > 0
    for at in (Training.rate_at, Training.batch_at, Training.points_at):
        assert all(at(short, step) == at(long, step) for step in range(shared))
    assert all(short.dimensions_at(s, 3) == long.dimensions_at(s, 3) for s in range(shared))
