"""What the `gpu` tests share. All of it holds for a real device and for the simulated one."""

import warnings
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch

from dualicl.nn import gpu_locks

CPU, CUDA = torch.device("cpu"), torch.device("cuda", 0)


@contextmanager
def counting_waits():
    """Afterwards, the list has an entry for each time that the host waited for the device."""
    waits = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield waits
        finally:
            torch.cuda.set_sync_debug_mode("default")
    waits += [str(w.message) for w in caught if "called a synchronizing" in str(w.message)]


def never_queue(monkeypatch):
    """A job that would wait for a GPU fails the test."""
    failing = SimpleNamespace(sleep=lambda _: pytest.fail("a job waits for a GPU"))
    monkeypatch.setattr(gpu_locks, "time", failing)
