"""The lock files by which jobs that share a store take turns on its GPUs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from filelock import Timeout

from dualicl.store.locks import lock_at

#: None outside a job: a notebook lives for days, and must not keep a study waiting.
JOB_LOCKS: ContextVar[Path | None] = ContextVar("JOB_LOCKS", default=None)
_JOB_LABEL = ContextVar("JOB_LABEL", default="a job")


@contextmanager
def as_job(label: str, lock_folder: Path) -> Iterator[None]:
    locks, named = JOB_LOCKS.set(lock_folder), _JOB_LABEL.set(label)
    try:
        yield
    finally:
        JOB_LOCKS.reset(locks)
        _JOB_LABEL.reset(named)


@contextmanager
def first_free(locks: Sequence[Path], poll_seconds: float = 1.0) -> Iterator[int]:
    """Hold the first of `locks` that no other process holds, and yield its index."""
    told = False
    while True:
        for index, path in enumerate(locks):
            lock = lock_at(path)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            try:
                yield index
            finally:
                lock.release()
            return
        if not told:
            print(f"waiting for a GPU, as other jobs have all: {_JOB_LABEL.get()}", flush=True)
            told = True
        time.sleep(poll_seconds)
