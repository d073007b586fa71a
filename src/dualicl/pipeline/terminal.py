"""What a run prints. All else, from Snakemake and from the jobs, goes to one log."""

import atexit
import logging
import os
import re
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from dualicl.pipeline import failures
from dualicl.results.markup import one_line

#: The lines of jobs that a user should see at once.
NOTICE = re.compile(r"dualicl: |waiting for |train +.*: (resuming|starting again)")
STOPPED = re.compile(r"dualicl: (store/\w+/\w+) .* stopped: ")
MAX_NOTICES = 8
#: Snakemake's ways of saying that a job has failed, which leave out why.
ECHOES = re.compile(r"RuleException|Error in rule|Exiting because|At least one job|Will exit")
PREAMBLE = re.compile(
    "Workflow has started|Building DAG|Using shell|Provided |Rules claim|Job stats"
)
ERASE_LINE_ABOVE = "\x1b[F\x1b[K"


class Terminal:
    def __init__(self) -> None:
        self._out: TextIO = sys.stdout
        self._errors: TextIO = sys.stderr
        self.log: Path | None = None
        #: Whether lines can be drawn again in place.
        self.is_live = False
        self._read_bytes = self._live_lines = 0
        self._told: set[str] = set()
        self._complaints: list[str] = []
        self._has_concluded = False
        self._lock = threading.RLock()

    def hush(self, logger: logging.Logger) -> None:
        """Leave out what Snakemake says before every run, but not its answers to other options."""
        for handler in _stream_handlers(logger):
            handler.addFilter(lambda record: not PREAMBLE.match(str(record.msg)))

    def divert(self, log: Path, logger: logging.Logger) -> None:
        """Point the standard streams, which jobs inherit, at Snakemake's own log.

        It is a file and no pipe, so that a job outlives a Snakemake that is killed.
        """
        with suppress(OSError), log.open("ab") as file:
            self._out, self._errors = map(_duplicate, (sys.stdout, sys.stderr))
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
            for handler in _stream_handlers(logger):
                logger.removeHandler(handler)
            logger.addFilter(self._note)
            self.log = log
            self.is_live = self._out.isatty() and os.getenv("TERM") != "dumb"
            atexit.register(self._if_cut_short)

    def say(self, *lines: str, error: bool = False) -> None:
        with self._lock, suppress(OSError):  # the reader of a pipe may have gone
            self.show([])
            text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", "\n".join(lines))
            print(text, file=self._errors if error else self._out, flush=True)

    def show(self, lines: Sequence[str]) -> None:
        """Put these in the place of the lines that were shown last."""
        with self._lock, suppress(OSError):
            if self.is_live:
                width = os.get_terminal_size(self._out.fileno()).columns
                width = width or shutil.get_terminal_size().columns
                text = "".join(f"{one_line(line)[: width - 1]}\n" for line in lines)
                print(
                    ERASE_LINE_ABOVE * self._live_lines + text, end="", file=self._out, flush=True
                )
                self._live_lines = len(lines)

    def relay(self) -> None:
        """Repeat the notices that jobs have logged. A kept cause is told once, at the end."""
        if self.log is None:
            return
        with self._lock, suppress(OSError), self.log.open("rb") as file:
            file.seek(self._read_bytes)
            whole_lines = file.read().rpartition(b"\n")[0]
            self._read_bytes += len(whole_lines)
            for line in filter(NOTICE.match, whole_lines.decode(errors="replace").splitlines()):
                stopped = STOPPED.match(line)
                is_kept = stopped and failures.cause(Path(stopped[1]))
                has_room = stopped or len(self._told) < MAX_NOTICES
                if not is_kept and has_room and line not in self._told:
                    self._told.add(line)
                    self.say(line, error=True)

    def conclude(self, lines: Sequence[str], succeeded: bool) -> None:
        self._has_concluded = True
        self.say("", *lines, *([] if succeeded else self._last_words()))

    def _last_words(self) -> list[str]:
        complaints = list(dict.fromkeys(self._complaints))[:2]
        return [*complaints, *[f"The log is {self.log}"] * bool(self.log)]

    def _note(self, record: logging.LogRecord) -> bool:
        """Keep the errors that are Snakemake's own, or the cluster's."""
        text = str(getattr(record, "rule_msg", None) or record.getMessage()).strip()
        if record.levelno >= logging.ERROR and text and not ECHOES.search(text):
            self._complaints.append(f"Snakemake: {one_line(text)[:400]}")
        return True

    def _if_cut_short(self) -> None:
        if not self._has_concluded:
            self.say(*self._last_words(), error=True)


def _stream_handlers(logger: logging.Logger) -> list[logging.Handler]:
    return [handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"]


def _duplicate(stream: TextIO) -> TextIO:
    stream.flush()
    return os.fdopen(
        os.dup(stream.fileno()), "w", encoding=stream.encoding, errors="backslashreplace"
    )
