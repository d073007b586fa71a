"""`--only` runs some experiments, and keeps the others' results while they are current."""

import subprocess
from pathlib import Path

import pytest
import yaml
from examples import EXPERIMENT
from in_process import curve, dualicl, prepare, refusal, run_study
from workspaces import ROOT

from dualicl import load_results
from dualicl.pipeline import execution, failures
from dualicl.pipeline.conclusion import conclude

PAGE = Path("results/report.html")
EXACT = {key: EXPERIMENT[key] for key in ("world", "prompts")} | {"figures": {}, "diagnosis": False}
EXACT["claims"] = {"small": {"kind": "below", "left": "bayes.risk", "right": 100, "about": "paper"}}


def write(names=("alpha", "beta"), **top):
    experiments = {n: EXACT | {"world": EXACT["world"] | {"sigma_w": len(n)}} for n in names}
    Path("study.yaml").write_text(yaml.safe_dump({"experiments": experiments, **top}))


def files(name):
    return {path: path.read_bytes() for path in Path("results", name).rglob("*.*")}


def judged():
    return load_results("results")["experiment"].to_pylist()


def test_the_others_stay_while_they_are_current():
    write()
    run_study()
    before, risk = files("beta"), curve("bayes", experiment="alpha")
    changed = {"only": "alpha", "set": "experiments.alpha.world.sigma_w=1/2"}
    assert {job.label.partition(":")[0] for job in prepare(**changed).pending()} == {"alpha"}
    run_study(**changed)
    assert files("beta") == before and curve("bayes", experiment="alpha") != risk
    assert judged() == ["alpha", "beta"] and "beta/small" in Path("results/numbers.tex").read_text()
    dualicl("prune", "--delete")
    run_study(only=["alpha"])
    assert files("beta") == before


@pytest.mark.parametrize("change", ["world.sigma_w=2", "world.sigma_w=-1", "claims.small.right=0"])
def test_an_edited_experiment_cannot_be_read_after_another_one_is_run(change):
    write(("alpha", "beta", "epsilon"))
    run_study()
    before = files("beta")
    run_study(only="alpha", set=f"experiments.beta.{change}")
    assert judged() == ["alpha", "epsilon"]
    assert "beta/" not in Path("results/numbers.tex").read_text()
    assert 'id="beta"' not in PAGE.read_text()
    if change.startswith("world"):
        assert not files("beta")
        with pytest.raises(ValueError, match="holds no results"):
            load_results("results/beta")
    assert not prepare().pending()
    run_study()
    assert files("beta") == before


def test_experiments_add_up_one_at_a_time_and_a_broken_one_is_no_obstacle():
    write()
    broken = {"set": "experiments.beta.world.sigma_w=-1"}
    run_study(only="alpha", **broken)
    assert judged() == ["alpha"] and not Path("results/beta").exists()
    assert "Judging by 1 of 2 experiments, the paper holds." in PAGE.read_text()
    run_study(only="beta")
    assert judged() == ["alpha", "beta"]
    assert len(prepare(only=" alpha, beta,").pipeline.sections) == 2


def test_another_studys_results_stay_but_get_no_say_in_the_report():
    write(title="One")
    run_study()
    write(title="Reworded")
    run_study(only="alpha")
    assert judged() == ["alpha", "beta"]
    before = files("beta")
    run_study(Path("study.yaml").rename("another.yaml"), only="alpha")
    assert files("beta") == before and judged() == ["alpha"]


def test_anothers_failure_stays_on_record_until_it_is_mended():
    write()
    run = prepare()
    jobs = run.start()
    for job in jobs:
        execution.run(job.folder) if "beta" not in job.label else failures.keep(job.folder, "oops")
    assert not conclude(run, errors=True).succeeded
    run.alive.close()
    run_study(only="alpha")
    assert "oops" in PAGE.read_text() and "beta" in Path("results/INCOMPLETE.txt").read_text()
    run_study(only="beta")
    assert "oops" not in PAGE.read_text() and not Path("results/INCOMPLETE.txt").exists()


def test_an_unknown_name_gets_the_nearest():
    write()
    assert "did you mean 'alpha'" in refusal("plan", "--only", "alfa")
    assert "names no experiment" in refusal("plan", "--only", ",")


@pytest.mark.slow
@pytest.mark.parametrize(("goal", "status"), [("007", 0), ("070", 2), ("it's; true", 2)])
def test_make_takes_an_experiments_name(goal, status, tmp_path):
    write(["007", "beta"])
    options = f"ARGS=--configfile '{tmp_path}/study.yaml' --directory '{tmp_path}' --config seed=2"
    done = subprocess.run(["make", "-C", ROOT, goal, options], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert f"no experiment '{goal}'" in done.stderr if status else judged() == ["007"]
