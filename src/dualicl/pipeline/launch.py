"""Snakemake, as ``make`` and ``dualicl run`` start it: its own mishaps get one plain message."""

import io
import logging
import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryFile

from dualicl.pipeline import failures
from dualicl.pipeline.signals import end_quietly_on_interrupt

#: Room for Snakemake's log and the descriptions of jobs.
PROBE_BYTES = 1 << 16
#: What Snakemake says before it has read the Snakefile, and so before it has a log.
GREETINGS = ("Using ", "host:", "Assuming unrestricted", "Config file")
CONFIG_ENTRY = re.compile(r"[a-zA-Z_][\w-]*\w=")


def main(words: list[str]) -> None:
    end_quietly_on_interrupt("dualicl: interrupted")
    from snakemake.cli import args_to_api, parse_args
    from snakemake.logging import logger

    logging.raiseExceptions = False  # the log may be on a full disk
    logger.addFilter(_without_disk_tracebacks)
    try:
        ours = ArgumentParser(add_help=False, allow_abbrev=False)
        ours.add_argument("--only", action="append", default=[])
        chosen, words = ours.parse_known_args(words)
        with _without_greeting():
            parser, arguments = parse_args(words)
        for entry in arguments.config or ():
            _check_config(entry)
        if chosen.only:  # the last comma keeps Snakemake from reading a name as a number
            arguments.config = [*(arguments.config or ()), f"only={','.join(chosen.only)},"]
        if not (arguments.verbose or arguments.dryrun):
            logger.addFilter(lambda record: not str(record.msg).startswith(GREETINGS))
        _check_writable(Path(arguments.directory or "."))
        succeeded = args_to_api(arguments, parser)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        cause = failures.explain(error) if isinstance(error, OSError) else error
        print(f"dualicl: {cause}", file=sys.stderr)
        sys.exit(2)
    sys.exit(not succeeded)


@contextmanager
def _without_greeting() -> Iterator[None]:
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            yield
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith(GREETINGS))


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
