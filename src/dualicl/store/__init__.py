"""The cache on disk: ``store/<stage>/<key>/``, one folder per job.

`RECORD` is written last and lists the job's files, so a folder with a matching record is whole.
`MARKER` is all that Snakemake knows about. It deletes a job's declared outputs before a start
and after a failure, so declaring the real files would let one run destroy another's work.
"""

import json
from pathlib import Path
from typing import Any

STORE = Path("store")
LOCKS = STORE / "locks"
DESCRIPTION = "job.json"
RECORD = "record.json"
MARKER = "done"
LOCK = ".lock"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def is_complete(folder: Path) -> bool:
    try:
        sizes = read_json(folder / RECORD)["files"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def output_sizes(folder: Path) -> dict[str, int]:
    """What a finished job left in its folder. Hidden files are scratch and resume state."""
    return {
        path.name: path.stat().st_size
        for path in sorted(folder.iterdir())
        if path.name not in (DESCRIPTION, RECORD, MARKER) and not path.name.startswith(".")
    }
