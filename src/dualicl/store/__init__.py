"""The cache on disk: ``store/<stage>/<key>/``, one folder per job.

`RECORD` is written last and lists the job's files, so a folder with a matching record is whole.
"""

import json
from pathlib import Path
from typing import Any

STORE = Path("store")
LOCKS = STORE / "locks"
DESCRIPTION = "job.json"
RECORD = "record.json"
LOCK = ".lock"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
