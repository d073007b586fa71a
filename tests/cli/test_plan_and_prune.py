"""`dualicl plan` explains, and `dualicl prune` removes only what nothing uses."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from examples import EXPERIMENT
from filelock import FileLock
from in_process import dualicl, pending, prepare, refusal, run_study, write_study

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.store import contents
from dualicl.store.atomic import write_json

BASE = {key: EXPERIMENT[key] for key in ("world", "prompts")}
SIGMA = "experiments.mine.world.sigma_w=1/4"


def folders(stage="*"):
    return {path.parent for path in Path("store").glob(f"{stage}/*/job.json")}


def reasons(*words):
    lines = [line.split("  <- ") for line in dualicl("plan", *words).splitlines() if "<-" in line]
    return {job.split()[0]: reason for job, reason in lines}


def test_plan_names_the_parameter_file_or_module_that_differs():
    Path("m.py").write_text("def f(x, y): return 0 * y")
    write_study(BASE | {"predictors": {"m": {"kind": "python", "target": "m.py:f"}}})
    assert set(reasons().values()) == {"new"}
    assert "Estimated cost" in dualicl("plan")
    assert not Path("store").exists()
    run_study()
    assert dualicl("plan").startswith("Nothing to compute")

    assert reasons("--set", "experiments.mine.prompts.w.2=1/2") == {
        "data": "prompts.w[2]: 0.8 → 0.5",
        "evaluate": "its input from data changed",
        "table": "its input from evaluate changed",
        "report": "its input from table changed",
    }
    assert reasons("--set", SIGMA)["evaluate"].endswith("world.sigma_w: 0.0625 → 0.25")

    (folder,) = folders("evaluate")
    description = store.read_json(folder / "job.json")
    description["code"]["dualicl.evaluation.scoring"] = "as an earlier release had it"
    write_json(folder / "job.json", description)
    Path("m.py").write_text("def f(x, y): return 0 * y + absent")
    expected = (
        "m.py, or a file that it imports, changed; the code of dualicl.evaluation.scoring changed"
    )
    assert reasons()["evaluate"] == expected
    with pytest.raises(JobError):
        run_study()
    # A failed run is nothing to compare with.
    assert reasons()["evaluate"].startswith(f"{expected}; its last attempt failed: m.py:f raised")


def test_plan_tells_of_damage():
    write_study(BASE)
    run_study()
    (folders("table").pop() / "curves.parquet").unlink()
    shutil.rmtree(folders("evaluate").pop())
    assert reasons() == {
        "evaluate": "it was deleted from the store",
        "table": "one of its files was deleted or damaged",
    }


def test_prune_previews_and_then_removes_only_what_is_outdated():
    write_study(BASE)
    run_study()
    old = folders()
    write_study(BASE, seed=1)
    run_study()
    Path("store/data/notes").mkdir()
    everything = folders()
    preview = dualicl("prune")
    assert f"Would remove {len(old)} jobs" in preview
    assert all(str(folder) in preview for folder in old)
    assert folders() == everything
    dualicl("prune", "--delete")
    assert folders() == everything - old
    assert not any(folder.exists() for folder in old)
    assert Path("store/data/notes").exists()
    assert "Nothing to remove" in dualicl("prune")


def test_prune_keeps_the_published_results_and_what_the_file_now_asks_for():
    write_study(BASE)
    run_study()
    run_study(set=[SIGMA])
    assert "Nothing to remove" in dualicl("prune")
    dualicl("prune", "--delete", "--forget", "study.yaml")
    assert pending() == {"evaluate": 1}
    assert not prepare(set=[SIGMA]).pending()
    assert folders("data")


def test_prune_keeps_every_study_that_shares_the_store():
    write_study(BASE, "other.yaml", seed=1)
    write_study(BASE)
    run_study("other.yaml")
    run_study(scale="smoke", set=["seed=2"])
    Path("elsewhere").mkdir()
    Path("elsewhere/store").symlink_to(Path("store").absolute())
    with chdir("elsewhere"):
        write_study(BASE, seed=3)
        run_study()
    run_study()
    Path("other.yaml").rename("hidden.yaml")
    output = dualicl("prune", "--delete")
    assert "Nothing to remove" in output
    assert "other.yaml at scale laptop (its last run only: the file is gone)" in output
    assert "did you mean 'other.yaml'" in refusal("prune", "--forget", "othr.yaml")
    dualicl("prune", "--delete", "--forget", "other.yaml", "--forget", "smoke")
    assert len(folders("data")) == 2
    assert not pending() and not pending("elsewhere/study.yaml")


def test_prune_says_which_run_a_job_is_from():
    write_study(BASE | {"predictors": {"net": {"kind": "transformer", "steps": 2}}})
    run_study(set=["seed=1"])
    run_study()
    (line,) = (line for line in dualicl("prune").splitlines() if "store/train" in line)
    assert "study with seed 1" in line and "seed: 1 → 0" in line


def test_prune_spares_a_running_job_its_inputs_and_a_live_runs_queue():
    write_study(BASE)
    run_study(set=["seed=1"])
    running, its_input = folders("evaluate").pop(), folders("data").pop()
    live = prepare(set=["seed=2"])
    live.start()
    queued = {job.folder for job in live.pending()}
    run_study()
    with FileLock(running / store.LOCK):
        assert "Removed" in dualicl("prune", "--delete")
    assert {running, its_input, *queued} <= folders()
    live.alive.close()
    dualicl("prune", "--delete")
    assert not {running, its_input, *queued} & folders()


def test_prune_keeps_a_training_that_a_study_names_as_its_checkpoint():
    write_study(BASE | {"predictors": {"net": {"kind": "transformer", "steps": 2}}})
    run_study()
    (training,) = folders("train")
    write_study(BASE | {"predictors": {"old": {"kind": "checkpoint", "path": str(training)}}})
    run_study()
    Path("study.yaml").write_text("no longer: [valid")
    assert "Removed" in dualicl("prune", "--delete")
    assert contents.is_intact(training)
