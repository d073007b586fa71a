"""How jobs share cards. Each job here is a thread, and each card a name."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from dualicl.nn import gpu_locks
from dualicl.nn.gpu_locks import CLAIM, SLOTS, as_job

SOON, PATIENCE = 0.1, 30


class Job:
    def __init__(self):
        self.card, self.started, self.ending = None, Event(), Event()

    def run(self, folder, is_small, cards):
        with as_job("net, seed 2", folder, is_small):
            self.card = CLAIM.get().card(cards)
            self.started.set()
            self.ending.wait()


@pytest.fixture
def start(monkeypatch, tmp_path):
    monkeypatch.setattr(gpu_locks, "POLL_SECONDS", 0.005)
    jobs = []
    with ThreadPoolExecutor(20) as pool:

        def start(is_small, cards="a", waits=False):
            jobs.append(job := Job())
            pool.submit(job.run, tmp_path, is_small, cards)
            assert job.started.wait(SOON if waits else PATIENCE) != waits
            return job

        yield start
        for job in jobs:
            job.ending.set()


def test_large_jobs_take_a_card_each_and_say_when_they_wait(start, capsys):
    first, second, third = (start(False, "ab", waits) for waits in (False, False, True))
    second.ending.set()
    assert third.started.wait(PATIENCE)
    assert (first.card, second.card, third.card) == (0, 1, 1)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("waiting for a GPU") and line.endswith("net, seed 2")


def test_small_jobs_spread_over_the_cards_until_their_slots_are_full(start):
    running = [start(True, "ab") for _ in range(2 * SLOTS)]
    assert [job.card for job in running] == [0, 1] * SLOTS
    late = start(True, "ab", waits=True)
    running[3].ending.set()
    assert late.started.wait(PATIENCE) and late.card == 1


def test_a_large_job_has_its_card_alone_and_is_not_overtaken(start):
    small, large, later = start(True), start(False, waits=True), start(True, waits=True)
    small.ending.set()
    assert large.started.wait(PATIENCE) and not later.started.wait(SOON)
    large.ending.set()
    assert later.started.wait(PATIENCE)


def test_a_job_does_not_queue_behind_those_that_wait_for_other_cards(start):
    start(False, "a")
    start(False, "a", waits=True)
    assert start(False, "b").card == 0
