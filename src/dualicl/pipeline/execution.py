"""Runs one job: under its lock, on inputs that are intact, and with its record written last."""

import gc
import importlib
import platform
import resource
import shutil
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dualicl
from dualicl import store
from dualicl.core.errors import JobError
from dualicl.core.stopwatch import Stopwatch
from dualicl.pipeline import failures
from dualicl.stages.base import JobContext, run_stage
from dualicl.store import contents
from dualicl.store.atomic import PARTIAL_SUFFIX, write_json
from dualicl.store.fingerprint import bytes_digest, fingerprints, module_path
from dualicl.store.formats import check_format
from dualicl.store.locks import holding
from dualicl.usercode.watch import watching

RECORDED_LIBRARIES = ("numpy", "scipy", "pyarrow", "torch", "matplotlib")


def run(folder: Path, threads: int = 1) -> None:
    """Do the job described in `folder`, unless it is done. If it fails, the cause is kept."""
    if not (folder / store.DESCRIPTION).is_file():
        raise JobError(f"{folder} has no {store.DESCRIPTION}; plan the study first")
    description = store.read_json(folder / store.DESCRIPTION)
    check_format(description.get("format"), "job/2", folder / store.DESCRIPTION)
    with holding(folder / store.LOCK, description["label"]):
        if not contents.is_intact(folder):
            with failures.kept_in(folder):
                _compute(folder, description, threads)
        failures.forget(folder)


def _compute(folder: Path, description: dict[str, Any], threads: int) -> None:
    stage, label = description["stage"], description["label"]
    inputs = {name: folder.parent.parent / path for name, path in description["inputs"].items()}
    for path in inputs.values():
        _require(path)
    _import_planned_code(description)
    _clear(folder, label)

    _reset_peak_memory()
    started, stopwatch = datetime.now(UTC), Stopwatch()
    options = description["options"] | {"threads": threads, "run": description.get("run", "")}
    job = JobContext(folder, description["params"], inputs, options, label, stopwatch)
    with watching(job.params, folder) as warnings:
        facts = run_stage(stage, job)
    warnings = [*warnings, *facts.pop("warnings", ())]
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr, flush=True)
    files = contents.inventory(folder)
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
        **stopwatch.read(),
        "peak_memory_mb": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
        **facts,
        "warnings": warnings,
        **files,
    }
    write_json(folder / store.RECORD, record)
    skipped = facts.get("continued", {}).get("steps_reused")
    note = f" ({skipped:,} of its steps were already stored)" if skipped else ""
    print(f"{stage:<8} {record['seconds']:6.1f} s  {label}{note}", flush=True)


def _require(folder: Path) -> None:
    """An input that is missing or damaged is computed again, unless that means training."""
    if contents.is_intact(folder):
        return
    if not failures.cause(folder):
        if folder.parent.name == "train":
            raise JobError(f"it needs {folder}, which is missing or damaged; run the study again")
        with suppress(Exception):
            return run(folder)
    cause = failures.cause(folder)
    raise failures.Blocked(f"it needs {folder}, which failed" + (f": {cause}" if cause else ""))


def _import_planned_code(description: dict[str, Any]) -> None:
    """Import first and compare afterwards, so that no edit can slip in between."""
    planned = description["code"]
    try:
        for module in filter(module_path, planned):  # one that has moved counts as changed
            importlib.import_module(module)
    finally:
        gc.enable()  # `dualicl.job` starts without
    if bytes_digest(planned) != description["code_bytes"]:
        current = fingerprints(planned)
        if changed := sorted(name for name in planned if current[name] != planned[name]):
            named = ", ".join(changed[:3]) + " and others" * (len(changed) > 3)
            raise JobError(f"{named} changed after this job was planned; run the study again")


def _clear(folder: Path, label: str) -> None:
    """Remove the record and what cannot be trusted. A training keeps what it can resume from."""
    for path in contents.damaged_files(folder):
        print(f"dualicl: {path} is damaged, so {label} is computed again", flush=True)
        path.unlink()
    (folder / store.RECORD).unlink(missing_ok=True)
    for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _reset_peak_memory() -> None:
    """Only Linux can. Elsewhere the peak includes the process's earlier jobs."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5", encoding="ascii")
