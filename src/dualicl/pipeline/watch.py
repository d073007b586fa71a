"""Follows a run from a thread: shows its progress, and publishes experiments as they finish."""

import threading
import time
from contextlib import suppress

from dualicl.pipeline.progress import Progress
from dualicl.pipeline.run import Run
from dualicl.pipeline.terminal import Terminal
from dualicl.results.markup import one_line

POLL_SECONDS = 1.0
#: A plain line comes this often at first, and then after each further tenth of the time so far.
LINE_SECONDS = 15.0
PUBLISH_SECONDS = 8.0
#: Looking and publishing wait this many times as long as they took, so that they slow no job.
POLL_PATIENCE, PUBLISH_PATIENCE = 50, 8


class Watch:
    def __init__(self, run: Run, terminal: Terminal, cores: int) -> None:
        self._run, self._terminal = run, terminal
        self._progress = Progress(run.scheduled, cores)
        self._needs = [section.jobs().keys() for section in run.pipeline.sections.values()]
        #: How many experiments were finished when it last published.
        self._published: int | None = None if run.pipeline.study.settings.only else 0
        self._has_told = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._terminal.relay()
        self._terminal.show([])

    def _follow(self) -> None:
        started, pause = time.monotonic(), POLL_SECONDS
        next_line, next_publishing = LINE_SECONDS, PUBLISH_SECONDS
        while not self._stopping.wait(pause):
            elapsed, busy = time.monotonic() - started, time.thread_time()
            self._progress.update(elapsed)
            self._terminal.relay()
            pause = max(POLL_SECONDS, POLL_PATIENCE * (time.thread_time() - busy))
            if elapsed >= next_publishing and self._publish():
                took = time.thread_time() - busy
                next_publishing = elapsed + max(PUBLISH_SECONDS, PUBLISH_PATIENCE * took)
            if self._terminal.is_live:
                self._terminal.show(self._progress.display())
            elif elapsed >= next_line:
                self._terminal.say(one_line(self._progress.line()))
                next_line = elapsed + max(LINE_SECONDS, elapsed / 10)

    def _publish(self) -> bool:
        """Whether there was anything new."""
        unfinished = self._progress.unfinished.keys()
        finished = sum(not keys & unfinished for keys in self._needs)
        if finished in (self._published, len(self._needs)):
            return False
        self._published = finished
        with suppress(OSError):  # if it lasts, the end of the run will say so
            page = self._run.publish_so_far(set(unfinished))
            if page and finished and not self._has_told:
                self._terminal.say(f"The first results are in {page.absolute()}; more will follow.")
                self._has_told = True
        return True
