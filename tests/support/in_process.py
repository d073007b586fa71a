"""Runs the `dualicl` command and whole studies in this process, in the current folder."""

import io
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
import yaml

from dualicl.cli.main import main
from dualicl.pipeline import carried, execution, worker
from dualicl.pipeline.conclusion import conclude
from dualicl.pipeline.publish import publish_report
from dualicl.pipeline.run import Run
from dualicl.store import tables


def dualicl(*words):
    """What the command prints."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with redirect_stdout(output):
        main([str(word) for word in words])
    return output.buffer.getvalue().decode()


def refusal(*words):
    """The one line with which the command refuses."""
    with redirect_stderr(io.StringIO()) as errors, pytest.raises(SystemExit) as stop:
        dualicl(*words)
    assert stop.value.code == 2
    (line,) = errors.getvalue().splitlines()
    return line


def write_study(experiment, name="study.yaml", **top):
    """One experiment, `mine`, without the figures and the diagnosis, which take the time."""
    content = {"experiments": {"mine": {"figures": {}, "diagnosis": False, **experiment}}, **top}
    Path(name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")


def prepare(name="study.yaml", **config):
    return Run.from_command_line([Path(name)], config)


def pending(name="study.yaml", **config):
    """Stage -> count, for the stages that compute."""
    stages = (planned.stage for planned in prepare(name, **config).pending())
    return Counter(stage for stage in stages if stage in ("data", "train", "evaluate"))


def run_study(name="study.yaml", **config):
    """What the rules do, one job after the other. It returns the run's last lines."""
    carried.restore()
    run = prepare(name, **config)
    with run.alive:
        for planned in run.start():
            execution.run(planned.folder)
        return publish_all(run).lines


def publish_all(run):
    for batch in run.outdated():
        assert worker.run_batch(batch.plan())
    publish_report()
    return conclude(run)


def curve(series, metric="risk", experiment="mine"):
    rows = tables.read(Path("results", experiment), "curves")
    values = [row["value"] for row in rows if (row["series"], row["metric"]) == (series, metric)]
    assert values
    return values
