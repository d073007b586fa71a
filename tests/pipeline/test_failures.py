"""A failure is local and is named, and a run stops when told to; under real Snakemake."""

import os
import signal
import subprocess

import psutil
import pytest
from examples import study
from workspaces import Workspace, wait_for

pytestmark = pytest.mark.slow
QUIET = ("--quiet", "rules", "host", "reason")
LAUNCHER = "dualicl"


def experiment(**changes):
    exact = {"predictors": {"bayes": "bayes"}, "figures": {}, "bounds": []}
    return study(exact | changes)["experiments"]["mine"]


def calling(space, body):
    (space.folder / "m.py").write_text(f"import os, signal, time\ndef f(x, y):\n    {body}\n")
    return experiment(predictors={"mine": {"kind": "python", "target": "m.py:f"}})


def published(space):
    return sorted(path.parent.name for path in space.folder.glob("results/*/curves.parquet"))


def test_one_failure_among_five_withholds_nothing_else(tmp_path):
    space = Workspace(tmp_path)
    sound = {f"e{n}": experiment(**{"world.sigma_w": n}) for n in range(1, 5)}
    space.write({"experiments": sound | {"bad": calling(space, "raise KeyError('<b>oops')")}})
    space.run(succeeds=False)
    assert space.status == 1 and published(space) == list(sound)
    assert "1 of 5 experiments failed: bad" in space.output and "Traceback" not in space.output
    assert "oops" in space.output.partition("experiments failed")[2]
    page = (space.folder / "results/report.html").read_text()
    assert "<dt>bad</dt>" in page and "&lt;b&gt;oops" in page and 'id="e4"' in page
    assert "oops" in (space.folder / "results/INCOMPLETE.txt").read_text()

    calling(space, "return 0 * y")
    assert space.run()["evaluate"] == 1 and len(published(space)) == 5
    assert not (space.folder / "results/INCOMPLETE.txt").exists()
    assert "What failed" not in (space.folder / "results/report.html").read_text()


def test_a_crash_in_a_users_function_is_named_with_its_line(tmp_path):
    space = Workspace(tmp_path)
    space.write({"experiments": {"mine": calling(space, "os.kill(os.getpid(), signal.SIGSEGV)")}})
    space.run(*QUIET, succeeds=False)
    assert space.status == 1
    assert f"crashed (Segmentation fault) at {space.folder / 'm.py'}, line 3" in space.output


def test_a_batch_that_can_keep_no_cause_still_fails_the_run(tmp_path):
    space = Workspace(tmp_path, own_code=True)
    with (space.folder / "src/dualicl/stages/table.py").open("a") as file:
        file.write("\ndef fail(*_): raise OSError(28, 'full')\nTableJob.run = fail\n")
    with (space.folder / "src/dualicl/pipeline/failures.py").open("a") as file:
        file.write("\ndef keep(folder, cause): pass\n")
    space.write({"experiments": {"mine": experiment()}})
    space.run(*QUIET, succeeds=False)
    assert space.status == 1 and "the disk is full" in space.output


SABOTAGE = """
import os, signal
sound = EvaluateJob.run

def run(self, job):
    if job.label == "crash: bayes":
        os.kill(os.getpid(), signal.SIGKILL)
    return 1 / 0 if job.label.startswith("bug") else sound(self, job)

EvaluateJob.run = run
"""


def test_a_bug_or_a_crash_in_a_batch_spares_the_jobs_that_share_it(tmp_path):
    space = Workspace(tmp_path, own_code=True)
    with (space.folder / "src/dualicl/stages/evaluate.py").open("a") as file:
        file.write(SABOTAGE)
    with (space.folder / "src/dualicl/stages/figure.py").open("a") as file:
        file.write("\ndef fail(*_): raise OSError('no ink')\nFigureJob.run = fail\n")
    names = ("a", "crash", "b", "bug", "c")
    experiments = {name: experiment(**{"world.sigma_w": n}) for n, name in enumerate(names, 1)}
    experiments["crash"] |= {"predictors": {"bayes": "bayes", "ridge": "ridge"}}
    space.write({"experiments": experiments | {"c": experiments["c"] | {"figures": None}}})
    space.run(*QUIET, succeeds=False)
    assert space.status == 1 and published(space) == ["a", "b", "c"]
    assert any(space.record(path.parent)["label"] == "crash: ridge" for path in space.records())
    summary = space.output.partition("3 of 5 experiments failed")[2]
    assert "crash: bayes (evaluate): its process was killed" in summary
    assert (
        "bug: bayes (evaluate): ZeroDivisionError" in summary
        and "c: curves (figure): no ink" in summary
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_the_main_process_stops_a_function_that_hangs(tmp_path, number):
    space = Workspace(tmp_path, module=LAUNCHER)
    pid = space.folder / "pid"
    hanging = calling(space, f"open({str(pid)!r}, 'w').write(str(os.getpid())); time.sleep(600)")
    space.write({"experiments": {"mine": hanging}})
    main = space.start(*QUIET)
    job = psutil.Process(int(wait_for(lambda: pid.exists() and pid.read_text())))
    if number == signal.SIGTERM:
        for options, awaited in (((), main), (("--config", "device=cpu"), job)):
            second = space.start(*QUIET, *options)
            assert any(f"waiting for process {awaited.pid} on " in line for line in second.stdout)
            os.killpg(second.pid, signal.SIGKILL)
            second.communicate()
    main.send_signal(number)
    output = main.communicate(timeout=60)[0]
    assert main.returncode == 128 + number and "Traceback" not in output, output
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE


def test_ctrl_c_at_start_up_gives_one_line(tmp_path):
    space = Workspace(tmp_path, module=LAUNCHER)
    main = space.start(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert any("snakemake" in line for line in main.stdout)
    os.killpg(main.pid, signal.SIGINT)
    lines = [line for line in main.stdout if not line.startswith("import time")]
    assert (main.wait(), lines) == (130, ["dualicl: interrupted\n"])


@pytest.mark.parametrize(
    ("module", "arguments", "advice"),
    [
        (LAUNCHER, ["--config", "a.b=1"], "the command line"),
        (LAUNCHER, ["--config", "smoke"], "key=value"),
        ("snakemake", ["--configfile", "study.yaml"], "include:"),
        ("snakemake", ["--config", "seed=1", "--config", "scale=smoke"], "--config once"),
    ],
)
def test_a_mistyped_command_is_given_its_right_form(tmp_path, module, arguments, advice):
    space = Workspace(tmp_path, module=module)
    space.write({"experiments": {"mine": experiment()}})
    space.run(*QUIET, *arguments, succeeds=False)
    assert space.status == 2 and "Traceback" not in space.output
    assert advice in space.output.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("ro", "is read-only"), ("size=16k", "disk is full"), ("size=1m", "disk is full")],
)
def test_a_full_or_read_only_disk_gives_its_cause(tmp_path, options, cause):
    space = Workspace(tmp_path, module=LAUNCHER)
    stored = {"prompts.count": 20_000, "prompts.form": "sequences"}
    space.write({"experiments": {"mine": experiment(**stored)}})
    (tmp_path / "disk").mkdir()
    mount = f'mount -t tmpfs -o {options} none disk && exec "$@"'
    within = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "-"]
    if subprocess.run(["env", *within, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system in a namespace")
    command = space.command(*QUIET, "--directory", "disk")
    done = subprocess.run([*within, *command], capture_output=True, text=True)
    output = done.stdout + done.stderr
    assert done.returncode and cause in output and "Traceback" not in output, output
