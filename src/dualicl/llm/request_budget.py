"""The cap on the requests that one run sends to one server, over all of its jobs."""

import threading
from contextlib import suppress
from pathlib import Path

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.store.atomic import write_json


class RequestBudget:
    """The caller holds the server's lock, so only its own threads count at the same time."""

    def __init__(self, path: Path, run: str, limit: int) -> None:
        self.path, self.run, self.limit = path, run, limit
        self.counting = threading.Lock()
        self.counts: dict[str, int] = {}
        with suppress(OSError, ValueError):
            self.counts = store.read_json(path)

    def spend(self) -> None:
        """Count a request before it is sent."""
        with self.counting:
            if self.counts.get(self.run, 0) >= self.limit:
                raise JobError(
                    f"this run has sent its max_requests of {self.limit:,}. The replies are kept: "
                    "run again to go on, or raise the server's max_requests"
                )
            self.counts[self.run] = self.counts.get(self.run, 0) + 1
            write_json(self.path, self.counts)
