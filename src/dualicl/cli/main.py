"""The `dualicl` command. Each subcommand is a file with ``add_arguments`` and ``main``."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

import dualicl
from dualicl.core.errors import JobError

#: Only the command that is called is imported, so that each starts quickly.
COMMANDS = {
    "init": "write a commented starter study",
    "run": "run a study, computing only what is not in the store",
    "plan": "say what a run would compute, why, and at what cost",
    "predict": "print the Bayes predictions for a file of prompts",
    "export": "write an experiment's prompts for an outside model",
    "bundle": "pack a study with its files, results and models for a co-author",
    "fetch": "download public data sets for language models",
    "prune": "list, or remove, stored jobs that no study uses",
    "schema": "print the JSON Schema of study files, for editors",
}


def main(words: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if words is None else words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a label
        sys.stdout.reconfigure(errors="backslashreplace")
    if not words or words[0] not in COMMANDS:
        _overview().parse_args(words[:1] or ["--help"])
    command = importlib.import_module(f"dualicl.cli.{words[0]}")
    parser = argparse.ArgumentParser(
        f"dualicl {words[0]}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    parse = getattr(command, "parse", argparse.ArgumentParser.parse_intermixed_args)
    try:
        command.main(parse(parser, words[1:]))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, JobError, OSError) as error:
        print(f"dualicl: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "dualicl",
        description="A laboratory for the theory of in-context learning.",
        epilog="Start with: dualicl init && dualicl run",
    )
    parser.add_argument("--version", action="version", version=f"dualicl {dualicl.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
