"""Runs a batch: computes what the store lacks, and then links or copies the rule's outputs.

A batch that is all in the store starts quickly, so the slow imports wait until they are needed.
"""

import multiprocessing
import os
import shutil
import signal
import sys
from collections.abc import Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.pipeline import failures
from dualicl.store import contents
from dualicl.store.atomic import replacing

#: A job's main file is the first of these that it has.
MAIN_FILES = ("model.safetensors", "priors.parquet", "scores.parquet", "*.parquet")
#: Beside the plan of a batch that is forced to run: the jobs that it is to discard first.
FORCED = ".forced"


def run_plan(path: Path, threads: int = 1) -> bool:
    if (forced := path.with_suffix(FORCED)).exists():
        for folder, stamp in store.read_json(forced).items():
            _discard(Path(folder), stamp)
    return run_batch(store.read_json(path), threads)


def run_batch(plan: dict[str, Any], threads: int = 1) -> bool:
    """Whether it succeeded. If not, the cause is printed."""
    folders = [Path(folder) for folder in plan["jobs"]]
    missing = [folder for folder in folders if not is_done(folder)]
    if len(folders) > 1 and missing:
        alone = [folder for folder in missing if folder.as_posix() in plan["alone"]]
        rest = [folder for folder in missing if folder not in alone]
        shares = [rest[start::threads] for start in range(min(threads, len(rest)))]
        _run_in_children([*shares, *([folder] for folder in alone)], threads)
    elif missing:
        run_job(missing[0], threads)
    if not all(contents.is_complete(f) and not failures.cause(f) for f in missing):
        return False
    if plan["link"]:
        _link_outputs(folders, Path(plan["link"]), plan["is_folder"])
    else:
        from dualicl.pipeline.publish import publish, publish_report

        publish(plan["copy"]) if plan["copy"] else publish_report()
    return True


def is_done(folder: Path) -> bool:
    """Prompts can fill a disk, so their checksums are left to the jobs that read them."""
    return (contents.is_complete if folder.parent.name == "data" else contents.is_intact)(folder)


def record_stamp(folder: Path) -> int | None:
    try:
        return (folder / store.RECORD).stat().st_mtime_ns
    except OSError:
        return None


def run_job(folder: Path, threads: int = 1) -> bool:
    from dualicl.pipeline import execution

    try:
        execution.run(folder, threads)
    except Exception as error:
        failures.announce(folder, error)
        return False
    return True


def _discard(folder: Path, stamp: int | None) -> None:
    """`stamp` is that of the old record, so a job is discarded only once."""
    from dualicl.store.locks import lock_at

    with lock_at(folder / store.LOCK):
        if stamp and record_stamp(folder) == stamp:
            (folder / store.RECORD).unlink()
            for path in folder.glob("*.safetensors"):  # or a training would resume at its end
                path.unlink()


def _run_in_children(queue: list[list[Path]], at_once: int) -> None:
    """Each list gets a process, which is replaced if a job crashes it or is killed with it."""
    for variable in ("OMP", "OPENBLAS", "MKL"):  # the processes take up the batch's threads
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    from dualicl.pipeline import execution  # noqa: F401 (once, for all children)

    forking = multiprocessing.get_context("fork")
    running: dict[Any, Any] = {}
    while queue or running:
        while queue and len(running) < at_once:
            folders, position = queue.pop(0), forking.RawValue("i", 0)
            child = forking.Process(target=_work_through, args=(folders, position))
            child.start()
            running[child.sentinel] = child, folders, position
        for ended in wait(list(running)):
            child, folders, position = running.pop(ended)
            child.join()
            if left := folders[position.value :]:
                failures.keep(left[0], _ending(child.exitcode))
                print(f"{left[0]} stopped: {_ending(child.exitcode)}", file=sys.stderr, flush=True)
                queue.append(left[1:])


def _work_through(folders: Sequence[Path], position: Any) -> None:
    for folder in folders:
        run_job(folder)
        position.value += 1


def _ending(status: int) -> str:
    if status == -signal.SIGKILL:
        return "its process was killed, perhaps for lack of memory"
    how = signal.strsignal(-status) if status < 0 else f"status {status}"
    return f"its process ended early ({how})"


def _link_outputs(folders: Sequence[Path], output: Path, is_folder: bool) -> None:
    links = {output / f"{f.name}.parquet" if is_folder else output: f for f in folders}
    for link, folder in links.items():
        file = next(file for pattern in MAIN_FILES for file in folder.glob(pattern))
        link.parent.mkdir(parents=True, exist_ok=True)
        with replacing(link) as scratch:
            try:
                scratch.symlink_to(os.path.relpath(file, link.parent.resolve()))
            except OSError:  # a file system without links
                shutil.copyfile(file, scratch)
    for earlier in set(output.glob("*.parquet")) - links.keys():
        earlier.unlink(missing_ok=True)
