"""What a user of Snakemake expects of any workflow."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest
import yaml
from examples import study
from workspaces import ROOT, Workspace, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("habits")]
FIGURES = {"first": {"kind": "curves"}, "second": {"kind": "curves", "style": {"width": 5}}}
EXACT = {"predictors": {"bayes": "bayes"}, "figures": {}, "bounds": []}
OTHER = study(EXACT | {"world.sigma_w": 1, "prompts.count": 50})["experiments"]["mine"]


def both(changes=None, **top):
    mine = study({"figures": FIGURES} | (changes or {}))["experiments"]
    return {"experiments": mine | {"other": OTHER}, **top}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("habits") / "a place")
    space.write(both())
    space.run()
    return space


@pytest.fixture
def space(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "a copy", symlinks=True)
    return Workspace(tmp_path / "a copy")


def results(space):
    files = (space.folder / "results").rglob("[!.]*.*")
    return {path.relative_to(space.folder / "results").as_posix() for path in files}


def test_a_figure_as_the_target_builds_only_what_it_needs_and_leaves_nothing_stale(space):
    shutil.rmtree(space.folder / ".snakemake")
    space.write(both({"prompts.w": [0.8, 0.6]}))
    ran = space.run("results/mine/first.png")
    assert ran == {"data": 1, "evaluate": 2, "bounds": 1, "table": 1, "figure": 1}
    assert {"mine/first.png", "other/curves.parquet", "INCOMPLETE.txt"} <= results(space)
    assert not {"mine/second.png", "mine/section.json", "numbers.tex"} & results(space)
    assert space.run() == {"figure": 1, "report": 1}
    assert "INCOMPLETE.txt" not in results(space)


def test_a_target_that_is_current_leaves_nothing_stale_either(space):
    space.write(both({"prompts.w": [0.8, 0.6]}))
    assert not space.run("results/other/curves.parquet")
    assert {name for name in results(space) if not name.startswith("other/")} == {"INCOMPLETE.txt"}


def test_files_from_the_future_are_brought_up_to_date(space):
    first, later = space.table("other"), time.time() + 3 * 3600
    for path in space.folder.rglob("*"):
        os.utime(path, (later, later), follow_symlinks=False)
    space.run("--config", "set=experiments.other.prompts.count=60")
    assert space.table("other") != first


def test_stored_tables_are_published_without_what_made_them(space):
    for name in ("results", "store/data", "store/train", "store/evaluate"):
        shutil.rmtree(space.folder / name)
    assert not space.run()
    assert "mine/first.png" in results(space) and not space.run()


def test_forcing_is_announced_and_leaves_no_number_of_the_discarded_jobs(space):
    space.run("--dry-run", "--forceall")
    assert "1 train" in space.output
    assert space.run("results/other/curves.parquet", "-R", "evaluate") == {
        "evaluate": 1,
        "table": 1,
    }
    assert not {"other/section.json", "numbers.tex"} & results(space)
    assert space.run() == {"report": 1}


def test_a_further_table_is_a_target_and_a_slip_gets_the_nearest_name(space):
    shutil.rmtree(space.folder / "results")
    assert not space.run("results/mine/loss.parquet")
    assert space.table("mine", "loss")
    space.run("results/mine/frist.pdf", succeeds=False)
    assert "did you mean 'mine/first'" in space.output


def test_the_rules_outputs_are_the_stores_files(finished):
    work = finished.folder / "_work"
    scores = pq.read_table(work / "scores/mine.parquet").to_pylist()
    assert {row["value"] for row in scores} >= {
        row["value"] for row in finished.table("mine") if row["series"] == "bayes"
    }
    assert len(pq.read_table(work / "prompts/mine.parquet")["prompt"].unique()) == 300
    (model,), (training,) = work.glob("models/*"), finished.jobs("train")
    assert model.samefile(training / "model.safetensors")


def test_a_dry_run_gives_true_reasons_and_changes_no_later_run(space):
    before = results(space)
    space.run("--dry-run", "--config", "set=experiments.other.world.sigma_w=2")
    assert space.listed_rules() == dict.fromkeys(
        ("evaluate", "table", "claims", "report", "all"), 1
    )
    assert "sigma_w: 1 → 2" in space.output and results(space) == before
    shutil.rmtree(space.folder / ".snakemake")
    space.run("--dry-run")
    assert not space.listed_rules() and "Nothing to be done" in space.output


def test_forcing_a_rule_computes_it_again_with_all_that_follows(finished, space):
    assert space.run("-R", "evaluate") == {"evaluate": 3, "table": 2, "figure": 2, "report": 2}
    assert space.table("mine") == finished.table("mine")
    assert space.run("--force", "results/mine/second.png") == {"figure": 1}
    assert not space.run()


def test_a_forced_training_starts_from_its_first_step(space):
    assert space.run("-R", "train")["train"] == 1
    assert space.record(*space.jobs("train"))["resumed_from_step"] == 0


def test_the_summary_after_a_run_is_clean_and_lint_finds_nothing(finished):
    finished.run("--summary")
    rows = [line.split("\t") for line in finished.output.splitlines() if "\t" in line][1:]
    assert {tuple(row[-2:]) for row in rows} == {("ok", "no update")}
    assert {"results/mine/first.png", "results/report.html"} <= {row[0] for row in rows}
    finished.run("--lint")
    finished.run("--dag")
    assert "digraph" in finished.output


def edges(graph):
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    return {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}


def test_the_docs_show_snakemakes_own_rule_graph(tmp_path):
    space = Workspace(tmp_path)
    space.run("--rulegraph", "mermaid-js")
    found = edges(space.output)
    assert {("data", "evaluate"), ("train", "evaluate"), ("evaluate", "table")} <= found
    assert {("data", "bounds"), ("bounds", "table"), ("table", "figure")} <= found
    assert edges((ROOT / "docs/architecture.md").read_text()) == found


PARENT = """
module lab:
    snakefile: {snakefile!r}
    config: {config}

use rule * from lab as lab_*

rule count:
    input: "results/mine/curves.parquet", rules.lab_all.input
    output: "results/paper/size.csv"
    shell: "wc -c < {{input[0]}} > {{output}}"

rule all:
    input: "results/paper/size.csv"
    default_target: True
"""


@pytest.mark.parametrize("form", ["the study", "its file"])
def test_it_works_as_a_module_with_its_own_config(tmp_path, form):
    space = Workspace(tmp_path)

    def run(seed, *options):
        content = study(EXACT, seed=seed)
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(content | {"seed": 7}))
        config = content if form == "the study" else {"study": "mine.yaml", "seed": seed}
        text = PARENT.format(snakefile=str(ROOT / "Snakefile"), config=config)
        (tmp_path / "Snakefile").write_text(text)
        command = [sys.executable, "-m", "snakemake", "--config", "sample=x", "-c2", *options]
        before = space.records()
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ)
        assert done.returncode == 0, done.stderr
        changed = {path for path, when in space.records().items() if before.get(path) != when}
        return {path.parts[-3] for path in changed}, done.stderr

    assert run(1)[0] == {"data", "evaluate", "table", "report"}
    first = space.table("mine")
    assert int((tmp_path / "results/paper/size.csv").read_text()) and "report.html" in results(
        space
    )
    assert [space.record(job)["seed"] for job in space.jobs("data")] == [1]
    assert "Nothing to be done" in run(1)[1]
    assert run(2)[0] and space.table("mine") != first
    assert run(2, "-R", "lab_table")[0] == {"table", "report"}
    assert not run(1)[0] and space.table("mine") == first


def test_a_later_run_of_another_study_keeps_the_results(tmp_path):
    space = Workspace(tmp_path)
    (tmp_path / "m.py").write_text(
        "import fcntl\ndef f(x, y):\n    open('began', 'w').close()\n"
        "    fcntl.flock(open('gate'), fcntl.LOCK_SH)\n    return 0 * y\n"
    )
    gate = (tmp_path / "gate").open("w")
    fcntl.flock(gate, fcntl.LOCK_EX)
    mine = {"kind": "python", "target": "m.py:f"}
    space.write(study(EXACT | {"predictors.mine": mine}))
    slow = space.start()
    wait_for((tmp_path / "began").exists)
    space.write(study(EXACT | {"world.sigma_w": 1}))
    space.run()
    newer = {name: (tmp_path / "results" / name).read_bytes() for name in results(space)}
    gate.close()
    output = slow.communicate(timeout=300)[0]
    assert slow.returncode == 0 and "taken over" in output, output
    assert {name: (tmp_path / "results" / name).read_bytes() for name in results(space)} == newer


def test_what_a_function_reads_is_followed_and_what_cannot_be_seen_runs_every_time(tmp_path):
    space = Workspace(tmp_path)
    for name, body in (("f", "float(os.environ['SHIFT'])"), ("g", "os.system('true')")):
        (tmp_path / f"{name}.py").write_text(f"import os\ndef f(x, y): return 0 * y + {body}\n")
    mine = {name: {"kind": "python", "target": f"{name}.py:f"} for name in "fg"}
    space.write(study(EXACT | {"predictors": mine}))

    def run(shift):
        count = space.run(env={"SHIFT": shift})["evaluate"]
        return count, next(row["value"] for row in space.table("mine") if row["series"] == "f")

    first, other, again = run("0"), run("10"), run("0")
    assert (first[0], other[0], again[0]) == (2, 2, 1)
    assert other[1] > first[1] == again[1]
