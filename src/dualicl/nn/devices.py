"""Chooses where a job computes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from dualicl.core.errors import JobError


def resolve_device(wanted: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if wanted == "auto":
        return torch.device(next((name for name, there in present.items() if there), "cpu"))
    if not present.get(wanted, True):
        raise JobError(
            f"device: {wanted} was asked for, but torch {torch.__version__} finds no such device "
            "here; use device: auto or cpu"
        )
    return torch.device(wanted)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)})"
    return device.type


@contextmanager
def first_free(locks: Sequence[Path], poll_seconds: float = 1.0) -> Iterator[int]:
    """Hold the first of `locks` that no other process holds, and yield its index."""
    while True:
        for index, path in enumerate(locks):
            lock = FileLock(path)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            try:
                yield index
            finally:
                lock.release()
            return
        time.sleep(poll_seconds)


@contextmanager
def claim_device(wanted: str, lock_folder: Path) -> Iterator[torch.device]:
    """A device of our own: jobs that share a store take one visible GPU each, or wait."""
    device = resolve_device(wanted)
    if device.type != "cuda":
        yield device
        return
    lock_folder.mkdir(parents=True, exist_ok=True)
    # By UUID, because under a scheduler every job sees its own GPU as number 0.
    names = [torch.cuda.get_device_properties(i).uuid for i in range(torch.cuda.device_count())]
    with first_free([lock_folder / f"gpu-{name}" for name in names]) as index:
        torch.cuda.set_device(index)
        yield torch.device("cuda", index)


_HELD = ExitStack()


@cache
def hold_device(wanted: str, lock_folder: Path) -> torch.device:
    """`claim_device` until the process ends, so that one job's networks share their GPU."""
    return _HELD.enter_context(claim_device(wanted, lock_folder))
