"""Why a job failed. The cause stays in its folder until the job is tried again."""

import errno
import faulthandler
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dualicl.core.errors import JobError, StudyError

FILE, CRASH = ".failure", ".crash"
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


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Keep the cause of a failure. If compiled code ends the process, that is its last words."""
    forget(folder)
    try:
        with (folder / CRASH).open("wb") as file:
            faulthandler.enable(file, all_threads=False)
            yield
    except Blocked:
        raise
    except Exception as error:
        keep(folder, explain(error))
        raise
    finally:
        faulthandler.disable()
        (folder / CRASH).unlink(missing_ok=True)


def announce(folder: Path, error: Exception) -> None:
    if not is_expected(error):
        traceback.print_exception(error)
    is_kept = cause(folder) or isinstance(error, Blocked)
    # The terminal repeats the lines with our name, and tells a kept cause at the end.
    print(f"{'' if is_kept else 'dualicl: '}{folder} stopped: {explain(error)}", file=sys.stderr)


def cause(folder: Path) -> str:
    if crash := re.search(
        r'Fatal Python error: (.*)[^"]*"(.*)", (line \d+)', _read(folder / CRASH)
    ):
        return "its process crashed ({}) at {}, {}".format(*crash.groups())
    return _read(folder / FILE)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def forget(folder: Path) -> None:
    for name in (FILE, CRASH):
        (folder / name).unlink(missing_ok=True)
