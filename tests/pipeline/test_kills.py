"""A training survives a kill of its job, of Snakemake, or of both."""

import os
import signal

import psutil
import pytest
from examples import study
from safetensors import safe_open
from workspaces import Workspace, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("kills")]
STEPS = 500
NET = {"kind": "transformer", "steps": STEPS, "batch_size": 16, "checkpoint_seconds": 0.1}
STUDY = study({"predictors": {"net": NET}, "figures": {}, "bounds": []}, device="cpu")


def weights(space):
    (job,) = space.jobs("train")
    return {path.name: path.read_bytes() for path in job.glob("[!.]*.safetensors")}


def saved_step(space):
    for path in space.folder.glob("store/train/*/.resume.safetensors"):
        with safe_open(path, framework="numpy") as file:
            return len(file.get_tensor("losses"))
    return 0


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("unbroken"))
    space.write(STUDY)
    space.run()
    return space


@pytest.mark.parametrize("victim", ["job", "snakemake", "both", "job, politely"])
def test_the_same_command_resumes_to_identical_weights(unbroken, tmp_path, victim):
    space = Workspace(tmp_path)
    space.write(STUDY)
    snakemake = space.start()
    wait_for(lambda: saved_step(space) >= 0.6 * STEPS)
    job = next(
        child
        for child in reversed(psutil.Process(snakemake.pid).children(recursive=True))
        if any(word.startswith("_work/plans/train") for word in child.cmdline())
    )
    if victim == "both":
        os.killpg(snakemake.pid, signal.SIGKILL)
    elif victim == "snakemake":
        snakemake.kill()
    else:
        job.send_signal(signal.SIGKILL if victim == "job" else signal.SIGTERM)
    assert snakemake.wait() != 0
    if victim == "job, politely":
        assert f"SIGTERM at step {saved_step(space)}; saved" in snakemake.stdout.read()

    space.run()
    snakemake.stdout.close()
    resumed_from = space.record(*space.jobs("train"))["resumed_from_step"]
    # An orphaned job goes on by itself, and the second run waits for it.
    assert resumed_from == 0 if victim == "snakemake" else 0.6 * STEPS <= resumed_from < STEPS
    assert weights(space) == weights(unbroken)
    assert space.table("mine", "loss") == unbroken.table("mine", "loss")
    assert space.table("mine") == unbroken.table("mine")
