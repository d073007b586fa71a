"""What reruns, and what does not, under real Snakemake. Every workspace has a space in its name."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import yaml
from examples import study
from workspaces import Workspace, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("caching")]
EXACT = {"predictors": {"bayes": "bayes"}, "figures": {}, "bounds": []}
COMPUTING = ("data", "train", "evaluate", "bounds")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("base") / "first place", own_code=True)
    space.write(study())
    # With no LaTeX on the path and no display, and a configuration that asks for both.
    (space.folder / "matplotlibrc").write_text("text.usetex: True\nbackend: TkAgg\n")
    ran = space.run()
    assert [ran[stage] for stage in (*COMPUTING, "figure")] == [1, 1, 2, 1, 1]
    return space


@pytest.fixture
def space(finished, tmp_path):
    """The finished study, moved elsewhere with its code."""
    shutil.copytree(finished.folder, tmp_path / "another place", symlinks=True)
    return Workspace(tmp_path / "another place", own_code=True)


def edit(space, module, addition="\nEDITED = 1\n"):
    with (space.folder / "src" / "dualicl" / module).open("a") as file:
        file.write(addition)


def computing(ran):
    return {stage: ran[stage] for stage in COMPUTING if ran[stage]}


def would_run(space):
    """The jobs by stage that a dry run announces. Snakemake must list the same rules."""
    space.run("--dry-run")
    counts = re.findall(r"(\d+) (\w+)[,.]", space.output.rpartition("jobs to run:")[2])
    listed = {stage: int(count) for count, stage in counts if stage in (*COMPUTING, "figure")}
    assert listed.keys() == set(space.listed_rules()) & {*COMPUTING, "figure"}
    return listed


def test_results_are_published_with_their_provenance(finished):
    results = finished.folder / "results"
    assert (results / "mine" / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert (results / "mine" / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert "sigma_w = 1/16" in (results / "report.html").read_text()
    rows = finished.table("mine")
    assert {(row["series"], row["metric"]) for row in rows} >= {
        ("bayes", "risk"),
        ("net", "risk"),
        ("net", "gap_to_bayes"),
        ("theorem_5_1", "risk"),
    }
    assert all(row["n"] == 300 and row["stderr"] > 0 for row in rows if row["metric"] == "risk")
    records = {
        r["stage"]: r for r in json.loads((results / "mine" / "provenance.json").read_text())
    }
    training = records["train"]
    assert training["params"]["recipe"]["steps"] == 10
    assert training["seed"] == 0 and training["seconds"] > 0 and training["device"]
    assert {"torch", "numpy", "python", "dualicl"} <= training["versions"].keys()


def test_what_cannot_change_a_result_computes_nothing(space):
    for path in space.folder.rglob("*"):
        os.utime(path)
    for path in (space.folder / "src").rglob("*.py"):
        path.write_text("# A comment.\n\n" + path.read_text().replace('"""', '"""Reworded. ', 1))
    text = yaml.safe_dump(study(), sort_keys=True)
    for old, new in (
        ("0.0625", "1/16"),
        ("sigma_x: 1", "sigma_x: 1.0"),
        ("steps: 10", "steps: 1e1"),
    ):
        assert old in text
        text = text.replace(old, new)
    space.write(text)
    assert not space.run("--cores", "1", "--resources", "mem_mb=4000")
    assert "Nothing to compute" in space.output
    space.write(text.replace("1/16", "6.25e-2"))
    assert not space.run("--config", "evaluation_batch=7", "device=cpu")


def test_snakemakes_own_report_holds_the_figures(space):
    assert not space.run("--report", "snakemake.zip")
    with zipfile.ZipFile(space.folder / "snakemake.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    assert {"curves.png", "curves.parquet", "claims.parquet"} <= names


def test_editing_plotting_code_redraws_figures_only(space):
    edit(space, "figures/shared/style.py", "\nCOLOURS = COLOURS[::-1]\n")
    before = (space.folder / "results/mine/curves.png").read_bytes()
    assert space.run() == {"figure": 1}
    assert (space.folder / "results/mine/curves.png").read_bytes() != before


def test_editing_the_reports_template_writes_the_page_again_and_computes_nothing(space):
    edit(space, "report/page.css", "\n.edited { color: red }\n")
    assert not space.run()
    assert ".edited" in (space.folder / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("inference/linear_mixture.py", {"evaluate": 2}),
        ("inference/shared/isotropic_posterior.py", {"evaluate": 2, "bounds": 1}),
        ("inference/shared/gram.py", {"evaluate": 2, "bounds": 1}),
        ("worlds/linear_mixture.py", {"train": 1, "evaluate": 2, "bounds": 1}),
        ("nn/backbone.py", {"train": 1, "evaluate": 1}),
        ("training/muon.py", {"train": 1, "evaluate": 1}),
        ("prompts/fixed_task.py", {"data": 1, "evaluate": 2, "bounds": 1}),
    ],
)
def test_editing_code_reruns_what_uses_it_and_what_follows(space, module, expected):
    edit(space, module)
    listed = would_run(space)
    assert {stage: listed[stage] for stage in COMPUTING if stage in listed} == expected
    assert listed["figure"] == 1


@pytest.mark.parametrize(
    "changes", [{"world.sigma_mu": 0.0625, "world.sigma_w": 0.5}, {"world.mu.2.2": 1e-9}]
)
def test_small_changes_to_the_world_are_recomputed(space, changes):
    space.write(study(changes))
    listed = would_run(space)
    assert [listed.get(stage) for stage in COMPUTING] == [None, 1, 2, 1]


def test_going_back_to_a_study_restores_its_results_without_snakemakes_memory(space):
    first = space.table("mine")
    shutil.rmtree(space.folder / ".snakemake")
    space.write(study({"prompts.w": [0.8, 0.6]}))
    assert computing(space.run()) == {"data": 1, "evaluate": 2, "bounds": 1}
    assert space.table("mine") != first
    shutil.rmtree(space.folder / ".snakemake")
    space.write(study())
    assert not space.run()
    assert space.table("mine") == first


def test_another_workflow_profile_leaves_no_job_undone(space):
    edit(space, "figures/shared/style.py")
    assert space.run("--workflow-profile", "none") == {"figure": 1}


def test_a_sweep_runs_only_its_new_values_and_drops_removed_ones(space):
    def run_with(*values):
        swept = {"sweep": {"world.sigma_w": list(values)}, "prompts.form": "sequences"}
        space.write(study(EXACT | {"figures": None} | swept))
        ran = space.run()
        picture = (space.folder / "results/mine/curves.png").read_bytes()
        return ran, {row["world.sigma_w"] for row in space.table("mine")}, picture

    ran, values, with_both = run_with("1/16", 0.25)
    assert (computing(ran), values) == ({"evaluate": 1}, {0.0625, 0.25})
    ran, values, with_one = run_with(0.25)
    assert (computing(ran), values, ran["figure"]) == ({}, {0.25}, 1)
    assert with_one != with_both
    assert not (space.folder / "results/mine/loss.parquet").exists()


def test_experiments_share_a_training_and_renaming_one_keeps_users_files(space):
    (space.folder / "results/mine/notes.txt").write_text("mine")
    other = study({"prompts": {"kind": "prior", "count": 50}, "figures": {}, "bounds": []})
    renamed = {"renamed": study()["experiments"]["mine"], "other": other["experiments"]["mine"]}
    space.write({"experiments": renamed})
    ran = space.run()
    assert (computing(ran), ran["figure"]) == ({"data": 1, "evaluate": 2}, 0)
    assert [path.name for path in (space.folder / "results/mine").iterdir()] == ["notes.txt"]
    assert (space.folder / "results/renamed/curves.png").exists()


def test_a_run_that_fails_leaves_nothing_that_passes_for_current(space):
    first = space.table("mine")
    space.write(study({"predictors.net.lr": 1e15, "predictors.net.optimizer": "adamw"}))
    space.run(succeeds=False)
    assert "NaN" in space.output and "Traceback" not in space.output
    visible = [path.name for path in (space.folder / "results").rglob("[!.]*")]
    assert sorted(visible) == ["INCOMPLETE.txt", "claims.parquet", "report.html"]
    assert "NaN" in (space.folder / "results/report.html").read_text()
    space.write(study())
    assert not space.run()
    assert space.table("mine") == first
    assert not (space.folder / "results/INCOMPLETE.txt").exists()


def test_a_half_written_parquet_file_is_never_read(tmp_path):
    space = Workspace(tmp_path / "a place")
    large = {"prompts.count": 300_000, "prompts.k": [0, 15], "prompts.form": "sequences"}
    space.write(study(EXACT | large))
    process = space.start()
    wait_for(
        lambda: any(p.stat().st_size > 1e6 for p in space.folder.glob("store/data/*/.*.partial"))
    )
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not list(space.folder.glob("store/data/*/*.parquet"))
    shutil.rmtree(space.folder / ".snakemake")
    assert computing(space.run()) == {"data": 1, "evaluate": 1}
    assert {row["n"] for row in space.table("mine")} == {300_000}
    assert not list(space.folder.glob("store/*/*/.*.partial"))


def test_a_damaged_file_in_the_store_is_computed_again(space):
    (prompts,) = space.folder.glob("store/data/*/prompts.parquet")
    whole = prompts.read_bytes()
    prompts.write_bytes(whole[:1000])
    assert not space.run()  # nothing needs it yet
    space.write(study(EXACT | {"predictors": {"ridge": "ridge"}, "prompts.form": "sequences"}))
    assert computing(space.run()) == {"data": 1, "evaluate": 1}
    assert prompts.read_bytes() == whole


def test_two_runs_at_once_have_one_writer_per_job(finished, tmp_path):
    space = Workspace(tmp_path / "a place")
    space.write(study())
    processes = [space.start(), space.start()]
    outputs = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert sorted("Nothing to compute" in output for output in outputs) == [False, True]
    assert space.table("mine") == finished.table("mine")


def run_alone(space, job):
    command = [sys.executable, "-m", "dualicl.job", str(job)]
    environment = os.environ | {"PYTHONPATH": str(space.folder / "src")}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_another_batch_size_gives_the_same_prompts_and_results(space):
    first = space.table("mine")
    (prompts,) = space.folder.glob("store/data/*/prompts.parquet")
    drawn = prompts.read_bytes()
    for stage in ("data", "evaluate", "table"):
        shutil.rmtree(space.folder / "store" / stage)
    assert computing(space.run("--config", "evaluation_batch=7")) == {"data": 1, "evaluate": 2}
    assert prompts.read_bytes() == drawn
    for old, new in zip(first, space.table("mine"), strict=True):
        assert new["value"] == pytest.approx(
            old["value"], rel=1e-5 * (old["series"] == "net"), abs=0
        )


def test_a_job_runs_alone_unless_its_code_has_changed(space):
    (job,) = space.jobs("bounds")
    expected = (job / "scores.parquet").read_bytes()
    (job / "scores.parquet").unlink()
    assert run_alone(space, job).returncode == 0
    assert (job / "scores.parquet").read_bytes() == expected

    (job / "scores.parquet").unlink()
    edit(space, "inference/shared/gram.py")
    refused = run_alone(space, job)
    assert refused.returncode == 1
    assert "dualicl.inference.shared.gram changed after this job was planned" in refused.stderr


def test_a_key_covers_every_module_that_its_job_loads(space):
    program = (
        "import sys, pathlib, dualicl.pipeline.execution as execution\n"
        "runner = set(sys.modules)\n"
        "execution.run(pathlib.Path(sys.argv[1]))\n"
        "print(*(m for m in set(sys.modules) - runner if m.startswith('dualicl.')))"
    )
    # A training's key is narrower on purpose: tests/training says what it covers.
    for job in {path.parent for path in space.records()} - {*space.jobs("train")}:
        (job / "record.json").unlink()
        done = subprocess.run(
            [sys.executable, "-c", program, str(job)],
            env=os.environ | {"PYTHONPATH": str(space.folder / "src")},
            capture_output=True,
            text=True,
            check=True,
        )
        loaded = set(done.stdout.splitlines()[-1].split())
        assert loaded and loaded <= json.loads((job / "job.json").read_text())["code"].keys()
