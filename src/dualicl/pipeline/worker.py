"""Runs jobs one after the other in one process, so that one's failure is none of the others'."""

import multiprocessing
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.pipeline import execution, failures


def run_alone(folder: Path, threads: int = 1) -> bool:
    """Whether the job succeeded. If not, the cause is printed."""
    try:
        execution.run(folder, threads)
    except Exception as error:
        _announce(folder, error)
        return False
    return True


def run_batch(folders: Sequence[Path]) -> None:
    """The work is done in a child, which is replaced if a job crashes it or is killed with it."""
    forking = multiprocessing.get_context("fork")
    position = forking.RawValue("i", 0)
    while position.value < len(folders):
        child = forking.Process(target=_work_through, args=(folders, position))
        child.start()
        child.join()
        if position.value < len(folders):
            folder, cause = folders[position.value], _ending(child.exitcode or 0)
            failures.keep(folder, cause)
            _say(folder, cause)
            position.value += 1
    # Snakemake knows the batch by its last job's marker, and must go on whatever has failed.
    (folders[-1] / store.MARKER).touch()


def _work_through(folders: Sequence[Path], position: Any) -> None:
    told = set()
    for folder in folders[position.value :]:
        try:
            execution.run(folder)
        except failures.Blocked:
            pass
        except Exception as error:
            if (cause := failures.explain(error)) not in told:
                told.add(cause)
                _announce(folder, error)
        position.value += 1


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed, perhaps for lack of memory"
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    return f"its process ended early ({how})"


def _announce(folder: Path, error: Exception) -> None:
    if not failures.is_expected(error):
        traceback.print_exception(error)
    _say(folder, failures.explain(error))


def _say(folder: Path, cause: str) -> None:
    try:
        name = f"{folder} ({store.read_json(folder / store.DESCRIPTION)['label']})"
    except (OSError, ValueError, KeyError):
        name = "the job"
    print(f"dualicl: {name} stopped: {cause}", file=sys.stderr, flush=True)
