"""Locks that end with their holder, however it ends."""

import fcntl
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

#: Where the system frees no lock, one passes on when it has not been renewed for this long.
LEASE_SECONDS = 30.0


def lock_at(path: Path) -> BaseFileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_UN)
        except OSError:  # as on Lustre that is mounted without flock
            return SoftFileLease(f"{path}.lease", lease_duration=LEASE_SECONDS)
    return FileLock(path)


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with lock_at(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


def holder_of(path: Path) -> Path:
    """The file that names the process which is `holding` a lock, or was killed while it did."""
    return path.with_name(f"{path.name}.holder")


@contextmanager
def holding(path: Path, work: str) -> Iterator[None]:
    """Hold the lock for a long `work`. Whoever has to wait is told for which process."""
    lock, holder = lock_at(path), holder_of(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        other = "another process"
        with suppress(OSError):
            other = holder.read_text(encoding="utf-8") or other
        print(f"waiting for {other}, which is running {work}", flush=True)
        lock.acquire()
    try:
        with suppress(OSError):  # on a full disk, the work itself will say so
            holder.write_text(f"process {os.getpid()} on {platform.node()}", encoding="utf-8")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()
