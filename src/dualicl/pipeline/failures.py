"""Why a job failed. The cause stays in its folder until the job is tried again."""

import errno
from contextlib import suppress
from pathlib import Path

from dualicl.core.errors import JobError, StudyError

FILE = ".failure"
FULL = "the disk is full; free some space (`dualicl prune` can) and run the study again"
READ_ONLY = "the folder is read-only; choose another with --directory"
OF_THE_DISK = {errno.ENOSPC: FULL, errno.EDQUOT: FULL, errno.EROFS: READ_ONLY}


class Blocked(JobError):
    """A job cannot run because one of its inputs failed. The failure is that input's."""


def is_expected(error: BaseException) -> bool:
    """Whether its message says it all. Anything else is a bug, and needs its traceback."""
    return isinstance(error, JobError | StudyError | OSError | MemoryError)


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in OF_THE_DISK:
        return OF_THE_DISK[error.errno]
    if isinstance(error, MemoryError):
        return f"it ran out of memory. {error}".strip()
    return str(error) if is_expected(error) else f"{type(error).__name__}: {error}"


def keep(folder: Path, cause: str) -> None:
    with suppress(OSError):  # the cause may be that nothing can be written
        (folder / FILE).write_text(cause, encoding="utf-8", errors="replace")


def cause(folder: Path) -> str:
    try:
        return (folder / FILE).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def forget(folder: Path) -> None:
    (folder / FILE).unlink(missing_ok=True)
