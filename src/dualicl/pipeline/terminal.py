"""Follows a run from a thread: shows its progress, and keeps the report up with its results."""

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dualicl.pipeline import publish
from dualicl.pipeline.ledger import RESULTS, Ledger
from dualicl.pipeline.progress import Progress
from dualicl.plan.batches import WORK
from dualicl.report.layout import PAGE
from dualicl.results.markup import one_line

LOGS = WORK / "logs"
#: The lines of our jobs' logs that a user should see at once.
NOTICE = re.compile(r"dualicl: |waiting for |train +.*: (resuming|starting again)")
MAX_NOTICES = 8
ERASE_LINE_ABOVE = "\x1b[F\x1b[K"
POLL_SECONDS = 1.0
#: A plain line comes this often at first, and then after each further tenth of the time so far.
LINE_SECONDS = 15.0
PUBLISH_SECONDS = 8.0
#: Looking and publishing wait this many times as long as they took, so that they slow no job.
POLL_PATIENCE, PUBLISH_PATIENCE = 200, 100


def say(*lines: str, error: bool = False) -> None:
    with suppress(OSError):  # the reader of a pipe may have gone
        text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", "\n".join(lines))
        print(text, file=sys.stderr if error else sys.stdout, flush=True)


class Watch(threading.Thread):
    def __init__(self, progress: Progress, verbose: bool) -> None:
        """With `verbose`, all that the jobs log is shown."""
        super().__init__(daemon=True)
        self._progress, self._verbose = progress, verbose
        self._is_live = sys.stdout.isatty() and os.getenv("TERM") != "dumb" and not verbose
        self._live_lines, self._stopping = 0, threading.Event()
        self._finished = publish.finished(Ledger.read())
        self._has_published = False
        #: Log -> when it was last written, and how many of its lines have been read.
        self._read = {log: (log.stat().st_mtime_ns, 0) for log in LOGS.rglob("*.log")}
        self._told: set[str] = set()

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        self._show([])
        self._relay()

    def run(self) -> None:
        started, pause = time.monotonic(), POLL_SECONDS
        next_line, next_publishing = LINE_SECONDS, PUBLISH_SECONDS
        while not self._stopping.wait(pause):
            elapsed, busy = time.monotonic() - started, time.thread_time()
            self._progress.update(elapsed)
            self._relay()
            pause = max(POLL_SECONDS, POLL_PATIENCE * (time.thread_time() - busy))
            if elapsed >= next_publishing:
                self._publish()
                took = time.thread_time() - busy
                next_publishing = elapsed + max(PUBLISH_SECONDS, PUBLISH_PATIENCE * took)
            if self._is_live:
                self._show(self._progress.display())
            elif elapsed >= next_line:
                say(one_line(self._progress.line()))
                next_line = elapsed + max(LINE_SECONDS, elapsed / 10)

    def _publish(self) -> None:
        ledger = Ledger.read()
        finished = publish.finished(ledger)
        if finished not in (self._finished, ledger.wanted.keys()):  # the last is for `report`
            self._finished = finished
            with suppress(OSError):  # if it lasts, the end of the run will say so
                publish.publish_report()
                if not self._has_published:
                    self._show([])
                    say(f"The first results are in {RESULTS.absolute() / PAGE}; more will follow.")
                self._has_published = True

    def _show(self, lines: Sequence[str]) -> None:
        """Put these in the place of the lines that were shown last."""
        if self._is_live:
            width = shutil.get_terminal_size().columns
            text = "".join(f"{one_line(line)[: width - 1]}\n" for line in lines)
            with suppress(OSError):
                print(ERASE_LINE_ABOVE * self._live_lines + text, end="", flush=True)
            self._live_lines = len(lines)

    def _relay(self) -> None:
        for log in LOGS.rglob("*.log"):
            with suppress(OSError):
                for line in self._new_lines(log):
                    is_notice = NOTICE.match(line) and len(self._told) < MAX_NOTICES
                    if self._verbose or (is_notice and line not in self._told):
                        self._told.add(line)
                        self._show([])
                        say(line, error=True)

    def _new_lines(self, log: Path) -> list[str]:
        written, (seen, count) = log.stat().st_mtime_ns, self._read.get(log, (0, 0))
        if written == seen:
            return []
        lines = log.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
        self._read[log] = written, len(lines)
        return lines[count:]
