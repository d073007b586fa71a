"""What a run prints, and what it publishes before it ends; under real Snakemake."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from examples import study
from workspaces import ROOT, Workspace, wait_for

from dualicl.pipeline.session import Session

pytestmark = pytest.mark.slow
LAUNCHER = "dualicl"
EXACT = {"predictors": {"bayes": "bayes"}, "bounds": ["jensen"], "claims": None}


def with_function(space, body, **others):
    (space.folder / "m.py").write_text(
        f"import os, time\ndef f(x, y):\n    {body}\n    return 0 * y\n"
    )
    mine = {"kind": "python", "target": "m.py:f"}
    content = study(EXACT | {"predictors.mine": mine, "figures": {}})
    space.write({"experiments": content["experiments"] | others})


def test_a_small_run_prints_its_verdicts_and_leaves_the_rest_to_the_log(tmp_path):
    space = Workspace(tmp_path, module=LAUNCHER)
    with_function(space, "print('chatter')")
    space.run()
    lines = space.output.splitlines()
    assert len(lines) <= 15 and not re.search(r"chatter|Job|rule|DAG|\x1b", space.output)
    assert any(line.split()[:2] == ["fails", "mine.mine_is_bayes_optimal:"] for line in lines)
    assert lines[-1] == f"Start with {tmp_path / 'results/report.html'}"
    assert "chatter" in space.log()
    with_function(space, "print('more chatter')")
    space.run("--verbose")
    assert "more chatter" in space.output and "mine_is_bayes_optimal" in space.output


def test_a_failure_is_one_message_with_its_cause_and_the_log(tmp_path):
    space = Workspace(tmp_path, module=LAUNCHER)
    with_function(space, "raise KeyError('oops\\x1b[2J')")
    space.run(succeeds=False)
    assert space.output.count("oops") == 1 and not re.search(
        r"Snakemake|Error in|\x1b", space.output
    )
    logs = Path(space.output.splitlines()[-1].removeprefix("The logs are in "))
    assert any("oops" in log.read_text() for log in logs.rglob("*.log"))


def test_exact_results_can_be_read_while_a_model_trains_and_its_loss_shows(tmp_path):
    space = Workspace(tmp_path, module=LAUNCHER)
    net = {"kind": "transformer", "steps": 10**6, "batch_size": 8, "checkpoint_seconds": 0.2}
    slow = study({"predictors.net": net})["experiments"]["mine"]
    space.write({"experiments": {"slow": slow, "quick": study(EXACT)["experiments"]["mine"]}})
    ours, theirs = pty.openpty()
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src"), "TERM": "xterm", "COLUMNS": "120"}
    main = subprocess.Popen(space.command(), stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    os.set_blocking(ours, False)
    shown = bytearray()

    def has_shown(*patterns):
        with suppress(BlockingIOError):
            shown.extend(os.read(ours, 1 << 16))
        return all(re.search(pattern, shown) for pattern in patterns)

    try:
        wait_for(lambda: has_shown(rb"first results", rb"step [\d,]+ of 1,000,000, loss \d"))
        assert has_shown(rb"\x1b\[F\x1b\[K\[#*\.+\] \d+ of \d+ jobs in .*, about .* left")
        page = (tmp_path / "results/report.html").read_text()
        assert "had not finished" in page and 'id="quick"' in page and 'id="slow"' not in page
        assert space.table("quick") and (tmp_path / "results/INCOMPLETE.txt").exists()
    finally:
        main.terminate()
        main.wait(60)
        os.close(ours)


def test_the_default_studys_exact_experiments_go_before_its_trainings():
    session = Session([ROOT / "config.yaml"], {}, cores=2, output=None)
    priority = {key: session.priority(*key) for key in session.run.batches}
    assert max(priority, key=priority.get)[1] == "figure_3"
    training = max(value for key, value in priority.items() if key[0] == "train")
    for name, section in session.run.pipeline.sections.items():
        if all(job.stage != "train" for job in section.jobs().values()):
            assert all(value > training for key, value in priority.items() if key[1] == name)
