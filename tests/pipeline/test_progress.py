"""The time left, on a clock that the test sets."""

import pytest
from examples import EXPERIMENT
from in_process import prepare, write_study

from dualicl.pipeline import execution, progress
from dualicl.plan.costs import Cost
from dualicl.store.locks import holder_of


@pytest.fixture
def jobs(monkeypatch):
    """The prompts and their evaluation, each estimated at 1,200 s of one core."""
    monkeypatch.setattr(progress, "cost", lambda job: Cost(1200))
    write_study({key: EXPERIMENT[key] for key in ("world", "prompts")})
    run = prepare()
    scheduled = run.start()
    yield [next(j for j in scheduled if j.stage == stage) for stage in ("data", "evaluate")]
    run.alive.close()


def summary_at(watched, seconds):
    watched.update(seconds)
    return watched.summary()


def test_the_time_counts_down_while_a_job_reports_nothing_and_rises_once_it_is_late(jobs):
    watched = progress.Progress(jobs, cores=1)
    holder_of(jobs[0].folder / ".lock").touch()
    assert summary_at(watched, 0) == "0 of 2 jobs in 0 s, about 40 min left"
    assert summary_at(watched, 300) == "0 of 2 jobs in 5 min, about 35 min left"
    assert summary_at(watched, 900) == "0 of 2 jobs in 15 min, about 25 min left"
    assert summary_at(watched, 2220) == "0 of 2 jobs in 37 min, about 44 min left"


def test_a_finished_job_sets_the_pace(jobs):
    watched = progress.Progress(jobs, cores=1)
    execution.run(jobs[0].folder)
    holder_of(jobs[1].folder / ".lock").touch()
    assert summary_at(watched, 570).endswith("about 10 min left")
    assert summary_at(watched, 810).endswith("about 6 min left")


def test_waiting_in_a_queue_is_no_progress(jobs):
    assert summary_at(progress.Progress(jobs, cores=1), 60).endswith("about 80 min left")
