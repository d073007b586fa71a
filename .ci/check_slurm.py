"""The checks of `check-slurm`, which runs this beside its cluster and names its scratch folder.

The smoke study runs through profiles/slurm, and one training is cancelled on the way. It must
resume, only trainings may get a GPU, and every result table must equal that of a local run.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "src"))

from dualicl import store  # noqa: E402
from dualicl.training.layout import weights_path  # noqa: E402

#: A smoke training lasts under a second, which leaves no time to cancel it.
STEPS = 1000
LONGER = f"experiments.figure_10.predictors.transformer.steps={STEPS}"
CANCEL_AFTER_STEP = 30
DEADLINE = time.monotonic() + 20 * 60


class SlurmJob(NamedTuple):
    id: str
    state: str
    tres: str
    comment: str

    @property
    def rule(self) -> str:
        return self.comment.removeprefix("rule_").partition("_wildcards_")[0]

    @property
    def key(self) -> str:
        return self.comment.rpartition("_")[2]


class Study:
    """One run of Snakemake, in the background."""

    def __init__(self, python: str | Path, folder: Path, *options: str) -> None:
        self.folder, self.log = folder, folder.with_suffix(".log")
        command = [python, "-m", "snakemake", "--directory", folder, *options]
        command += ["--config", "scale=smoke", f"set=[{LONGER}]"]
        # The cluster's GPUs are dummies, so a real one must not serve the local run either.
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=log, stderr=subprocess.STDOUT
            )

    def is_running(self) -> bool:
        status = self.process.poll()
        if status or time.monotonic() > DEADLINE:
            print(*self.log.read_text().splitlines()[-80:], sep="\n")
            require(False, f"the run in {self.folder.name!r} failed or hung")
        return status is None

    def finish(self) -> None:
        while self.is_running():
            time.sleep(0.2)

    def tables(self) -> set[Path]:
        return {p.relative_to(self.folder) for p in self.folder.glob("results/**/*.parquet")}


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"check-slurm: {problem}")


def say(text: str) -> None:
    print(f"check-slurm: {text}", flush=True)


def slurm_jobs() -> list[SlurmJob]:
    fields = "JobID:|,State:|,tres-per-job:|,Comment:"
    command = ["squeue", "--noheader", "--states=all", "--sort=i", f"--Format={fields}"]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [SlurmJob(*line.strip().split("|")) for line in lines]


def cancel_midway(study: Study) -> Path:
    """Cancel the lengthened training once it is under way, and return its folder."""
    snapshot = weights_path(Path("store/train/*"), CANCEL_AFTER_STEP).as_posix()
    while study.is_running():
        for path in study.folder.glob(snapshot):
            folder = path.parent
            if store.read_json(folder / store.DESCRIPTION)["params"]["recipe"]["steps"] == STEPS:
                job = next(job for job in slurm_jobs() if job.key == folder.name)
                subprocess.run(["scancel", job.id], check=True)
                return folder
        time.sleep(0.1)
    sys.exit("check-slurm: the study ended with no training to cancel")


def check_resumed(folder: Path, jobs: list[SlurmJob]) -> None:
    states = [job.state for job in jobs if job.key == folder.name]
    require(states == ["CANCELLED", "COMPLETED"], f"the cancelled training's jobs were {states}")
    step = store.read_json(folder / store.RECORD)["resumed_from_step"]
    require(0 < step < STEPS, f"the cancelled training resumed from step {step} of {STEPS}")
    say(f"the cancelled training resumed from step {step} of {STEPS}")


def check_requests(study: Study, jobs: list[SlurmJob], scratch: Path) -> None:
    for job in jobs:
        require(job.rule in ("train", "evaluate_large"), f"a cheap job was submitted: {job}")
        visible = (scratch / f"gpus-of-{job.id}").read_text().strip()
        training = job.rule == "train"
        require((job.tres.endswith("gpu:1")) == training, f"wrong GPU request: {job}")
        require((visible in ("0", "1")) == training, f"CUDA_VISIBLE_DEVICES={visible} in {job}")
    trainings = {folder.name for folder in study.folder.glob("store/train/*")}
    submitted = {job.key for job in jobs if job.rule == "train"}
    require(submitted == trainings, f"not submitted: the trainings {trainings - submitted}")
    total = len(list(study.folder.glob(f"store/*/*/{store.RECORD}")))
    say(f"{total} jobs, {len(jobs)} Slurm jobs; only the {len(trainings)} trainings had a GPU")


def check_tables(study: Study, local: Study) -> None:
    names = study.tables()
    require(names and names == local.tables(), f"other tables: {names ^ local.tables()}")
    for name in sorted(names):
        ours, theirs = (pq.read_table(run.folder / name) for run in (study, local))
        # As text, NaN equals NaN, and every bit of a number still counts.
        same = ours.schema == theirs.schema and repr(ours.to_pydict()) == repr(theirs.to_pydict())
        require(same, f"{name} differs from the local run's")
    say(f"all {len(names)} result tables equal the local run's")


def main(scratch: Path) -> None:
    profile = ("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2")
    # Models this small would ask for no GPU, and `device=cuda` would need a real one.
    study = Study(sys.executable, scratch / "on slurm", *profile, "--set-resources", "train:gpu=1")
    # At the same time, to use the cores while the other waits for Slurm.
    local = Study(ROOT / ".venv/bin/python", scratch / "local", "--cores", "2")
    cancelled = cancel_midway(study)
    study.finish()
    local.finish()
    jobs = slurm_jobs()
    check_resumed(cancelled, jobs)
    check_requests(study, jobs, scratch)
    check_tables(study, local)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
