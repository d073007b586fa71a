"""``--logger dualicl``: while jobs run, Snakemake leaves the terminal to dualicl's own display.

Its full account is still in ``.snakemake/log/``. This imports nothing of dualicl, since Snakemake
loads it before the Snakefile has chosen which copy to run.
"""

import logging
import sys
from contextlib import suppress

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self.is_calm = not (settings.verbose or settings.dryrun or settings.printshellcmds)
        self.is_running = self.has_failure = False
        #: What Snakemake says at first. It is chatter before a run, and otherwise an answer.
        self.held: list[logging.LogRecord] = []

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)  # also one that --quiet keeps from `emit`
        self.is_running |= event == LogEvent.WORKFLOW_STARTED
        self.has_failure |= event == LogEvent.JOB_ERROR or _is_failed_command(record)
        return bool(super().filter(record))

    def emit(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if not self.is_calm:
            self.write(self.format(record))
        elif event == LogEvent.JOB_ERROR:
            if said_by_cluster := getattr(record, "rule_msg", None):
                self.write(f"Snakemake: {said_by_cluster.strip().splitlines()[0]}")
        elif record.levelno >= logging.ERROR:
            # The run names a failed job's cause at its end, which Snakemake's echoes lack.
            if not (self.has_failure and (event is None or _is_failed_command(record))):
                self.write(self.format(record))
        elif not self.is_running:
            self.held.append(record)

    def close(self) -> None:
        while self.held and not self.is_running:
            self.write(self.format(self.held.pop(0)))
        super().close()

    def write(self, text: str) -> None:
        with suppress(OSError):  # the reader of a pipe may have gone
            print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)


def _is_failed_command(record: logging.LogRecord) -> bool:
    return getattr(record, "exception", None) in ("RuleException", "CalledProcessError")
