"""Snakemake, as ``make`` and ``dualicl run`` start it: its own mishaps get one plain message."""

import logging
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryFile

from dualicl.pipeline import failures
from dualicl.pipeline.signals import end_quietly_on_interrupt

#: Room for Snakemake's log and the descriptions of jobs.
PROBE_BYTES = 1 << 16
CONFIG_ENTRY = re.compile(r"[a-zA-Z_][\w-]*\w=")


def main(words: list[str]) -> None:
    end_quietly_on_interrupt("dualicl: interrupted")
    from snakemake.cli import args_to_api, parse_args
    from snakemake.logging import logger

    logging.raiseExceptions = False  # the log may be on a full disk
    logger.addFilter(_without_disk_tracebacks)
    try:
        parser, arguments = parse_args(words)
        for entry in arguments.config or ():
            _check_config(entry)
        _check_writable(Path(arguments.directory or "."))
        succeeded = args_to_api(arguments, parser)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        cause = failures.explain(error) if isinstance(error, OSError) else error
        print(f"dualicl: {cause}", file=sys.stderr)
        sys.exit(2)
    sys.exit(not succeeded)


def _check_config(entry: str) -> None:
    if not CONFIG_ENTRY.match(entry):
        inner = entry if "=" in entry and "." in entry else "experiments.mine.world.delta=1/4"
        raise ValueError(
            f"--config takes top-level keys, as in scale=smoke, and not {entry!r}. For a value "
            f"further down, write --config set={inner}"
        )


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            file.write(os.urandom(PROBE_BYTES))
    except OSError as error:
        cause = failures.OF_THE_DISK.get(error.errno or 0, error.strerror)
        raise ValueError(f"cannot write to {folder.absolute()}: {cause}") from None


def _without_disk_tracebacks(record: logging.LogRecord) -> bool:
    for number, cause in failures.OF_THE_DISK.items():
        if record.levelno >= logging.ERROR and f"[Errno {number}]" in str(record.msg):
            record.msg, record.args = f"dualicl: {cause}", ()
    return True


if __name__ == "__main__":
    main(sys.argv[1:])
