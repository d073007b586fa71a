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
