"""The time that a job has taken, over all its stretches."""

import time
from collections.abc import Mapping


def _clocks() -> dict[str, float]:
    return {"seconds": time.perf_counter(), "cpu_seconds": time.process_time()}


class Stopwatch:
    def __init__(self) -> None:
        self._zero = _clocks()

    def read(self) -> dict[str, float]:
        return {name: now - self._zero[name] for name, now in _clocks().items()}

    def add(self, earlier: Mapping[str, float]) -> None:
        """Count an earlier stretch, as `read` gave it."""
        self._zero = {name: zero - earlier[name] for name, zero in self._zero.items()}
