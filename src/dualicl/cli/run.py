"""Run a study through the packaged Snakemake workflow. Only what is not in store/ is computed.

Options that are not listed here, such as --dry-run or --verbose, go to Snakemake. So does a file
to make alone, such as results/mine/curves.png.
"""

import json
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryFile

from dualicl.cli.shared import shipped
from dualicl.cli.shared.study import STUDY_HELP, add_study_options, settings, study_file
from dualicl.pipeline.failures import OF_THE_DISK
from dualicl.pipeline.signals import end_quietly_on_interrupt
from dualicl.plan.yaml_file import parse_yaml

#: How Snakemake's options and targets begin.
NOT_A_STUDY = ("-", "results/", "_work/")
#: Room for Snakemake's log and the descriptions of jobs.
PROBE_BYTES = 1 << 16


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "dualicl run [STUDY] [options] [Snakemake's options]"
    parser.epilog = f"STUDY is {STUDY_HELP}."
    add_study_options(parser)
    parser.add_argument("-c", "--cores", metavar="N", help="default: all")
    parser.add_argument("--profile", metavar="NAME", help="slurm, or a Snakemake profile's folder")
    # Snakemake keeps only the last of each, so passing these on would drop the study.
    parser.add_argument(
        "--configfile",
        dest="studies",
        action="append",
        default=[],
        metavar="FILE",
        help="the same as STUDY",
    )
    parser.add_argument(
        "-C",
        "--config",
        dest="set",
        action="extend",
        nargs="+",
        metavar="KEY=VALUE",
        help="the same as --set",
    )


def parse(parser: ArgumentParser, words: list[str]) -> Namespace:
    """argparse would take the 3 of ``--retries 3`` for the study."""
    arguments, rest = parser.parse_known_args(words)
    named = None
    if rest and not rest[0].startswith(NOT_A_STUDY):
        named = rest.pop(0)
    elif rest and rest[-1].endswith((".yaml", ".yml")):
        named = rest.pop()
    studies = [*arguments.studies, *filter(None, [named])]
    if len(studies) > 1 or (named and rest and not rest[0].startswith(NOT_A_STUDY)):
        parser.error("give one study file; to run several together, use `include:`")
    arguments.study, arguments.rest = next(iter(studies), None), rest
    return arguments


def command(arguments: Namespace) -> list[str]:
    """Snakemake's arguments."""
    profiles = shipped.ROOT / "profiles"
    config = {"study": str(study_file(arguments)), **settings(arguments)}
    config["set"] = [change for entry in arguments.set for change in _changes(entry)]
    options = {
        "--snakefile": shipped.ROOT / "Snakefile",
        "--workflow-profile": profiles / "default",  # one in the current folder would replace it
        "--directory": arguments.directory,
        "--cores": arguments.cores or (None if arguments.profile else "all"),
    }
    if name := arguments.profile:
        is_ours = (profiles / name.removeprefix("profiles/") / "config.yaml").is_file()
        use_ours = is_ours and not Path(name).exists()
        options["--profile"] = profiles / name.removeprefix("profiles/") if use_ours else name
    return [
        *arguments.rest,
        # Snakemake would guess the values' types, and garble quotes on their way to a cluster.
        *("--config", f"packed={b64encode(json.dumps(config).encode()).decode()}"),
        *(str(word) for pair in options.items() if pair[1] is not None for word in pair),
    ]


def _changes(entry: str) -> list[str]:
    """As for Snakemake itself, ``--config set=a.b=1`` and ``set=[a.b=1, c=2]`` reach inner keys."""
    changes = entry.removeprefix("set=")
    return parse_yaml(changes, "set").data if entry.startswith("set=[") else [changes]


def main(arguments: Namespace) -> None:
    end_quietly_on_interrupt("dualicl: interrupted")
    sys.argv = ["snakemake", *command(arguments)]
    _check_writable(arguments.directory)
    os.environ["PYTHONSAFEPATH"] = "1"  # or a cluster job would import a user's random.py
    logging.raiseExceptions = False  # Snakemake's log may be on a full disk
    from snakemake.cli import main as snakemake

    snakemake()


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            file.write(os.urandom(PROBE_BYTES))
    except OSError as error:
        cause = OF_THE_DISK.get(error.errno or 0, error.strerror)
        raise ValueError(f"cannot write to {folder.absolute()}: {cause}") from None
