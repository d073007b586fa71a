"""Runs one planned job, with or without Snakemake: ``python -m dualicl.job store/data/<key>``."""

import argparse
import importlib
import platform
import resource
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import dualicl
from dualicl import store
from dualicl.core.errors import JobError
from dualicl.stages.base import JobContext
from dualicl.store.atomic import PARTIAL_SUFFIX, write_json
from dualicl.store.fingerprint import bytes_digest, fingerprints
from dualicl.store.formats import check_format
from dualicl.usercode.watch import watching

RECORDED_LIBRARIES = ("numpy", "scipy", "pyarrow", "torch", "matplotlib")


def run(folder: Path, threads: int = 1) -> None:
    """Do the job described in `folder`, unless it is done. One process writes at a time."""
    if not (folder / store.DESCRIPTION).is_file():
        raise JobError(f"{folder} has no {store.DESCRIPTION}; plan the study first")
    description = store.read_json(folder / store.DESCRIPTION)
    check_format(description.get("format"), "job/1", folder / store.DESCRIPTION)
    lock = FileLock(folder / store.LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"waiting for another process that is running {description['label']}", flush=True)
        lock.acquire()
    try:
        if not store.is_complete(folder):
            _compute(folder, description, threads)
        (folder / store.MARKER).touch()
    finally:
        lock.release()


def _compute(folder: Path, description: dict[str, Any], threads: int) -> None:
    # Import first and compare afterwards, so that no edit can slip in between.
    for module in description["code"]:
        importlib.import_module(module)
    if bytes_digest(description["code"]) != description["code_bytes"]:
        _check_code(description["code"])
    inputs = {name: folder.parent.parent / path for name, path in description["inputs"].items()}
    for path in inputs.values():
        if not store.is_complete(path):
            raise JobError(f"it needs {path}, which has not been computed")
    (folder / store.RECORD).unlink(missing_ok=True)
    for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()

    options = description["options"] | {"threads": threads, "run": description.get("run", "")}
    job = JobContext(folder, description["params"], inputs, options, description["label"])
    started, clock, cpu = datetime.now(UTC), time.perf_counter(), time.process_time()
    with watching(job.params) as warnings:
        facts = sys.modules[f"dualicl.stages.{description['stage']}"].run(job) or {}
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr, flush=True)
    seconds = time.perf_counter() - clock
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    libraries = {n: sys.modules[n].__version__ for n in RECORDED_LIBRARIES if n in sys.modules}
    record = {
        "format": "record/1",
        **{key: description[key] for key in ("stage", "label", "params", "inputs")},
        "seed": description["params"].get("seed"),
        "versions": {"dualicl": dualicl.__version__, "python": platform.python_version()}
        | libraries,
        "device": "cpu",
        "machine": platform.machine(),
        "threads": threads,
        "started": started.isoformat(timespec="seconds"),
        "seconds": seconds,
        "cpu_seconds": time.process_time() - cpu,
        "peak_memory_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        **facts,
        "warnings": warnings,
        "files": store.output_sizes(folder),
    }
    write_json(folder / store.RECORD, record)
    note = f" (adopted from {facts['adopted']['from']})" if "adopted" in facts else ""
    print(f"{description['stage']:<8} {seconds:6.1f} s  {description['label']}{note}", flush=True)


def _check_code(planned: dict[str, str]) -> None:
    current = fingerprints(planned)
    changed = sorted(name for name in current if current[name] != planned.get(name))
    if changed:
        raise JobError(
            f"{', '.join(changed)} changed after this job was planned; run the study again"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m dualicl.job", description=__doc__)
    parser.add_argument("folder", type=Path, help="store/<stage>/<key>")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    try:
        run(arguments.folder, arguments.threads)
    except (JobError, OSError) as error:
        sys.exit(f"dualicl: {_name(arguments.folder)} stopped: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _name(folder: Path) -> str:
    try:
        return f"{folder} ({store.read_json(folder / store.DESCRIPTION)['label']})"
    except (OSError, ValueError):
        return "the job"


if __name__ == "__main__":
    main()
