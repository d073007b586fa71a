"""Run a study through the packaged Snakemake workflow. Only what is not in store/ is computed.

Options that are not listed here, such as --dry-run or --verbose, go to Snakemake.
"""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from base64 import b64encode
from pathlib import Path

from dualicl.cli.shared import shipped
from dualicl.cli.shared.study import STUDY_HELP, add_study_options, settings, study_file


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
    if rest and not rest[0].startswith("-"):
        named = rest.pop(0)
    elif rest and rest[-1].endswith((".yaml", ".yml")):
        named = rest.pop()
    studies = [*arguments.studies, *filter(None, [named])]
    if len(studies) > 1 or (named and rest and not rest[0].startswith("-")):
        parser.error("give one study file; to run several together, use `include:`")
    arguments.study, arguments.rest = next(iter(studies), None), rest
    return arguments


def command(arguments: Namespace) -> list[str]:
    profiles = shipped.ROOT / "profiles"
    config = {"study": str(study_file(arguments)), "set": arguments.set, **settings(arguments)}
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
        *(sys.executable, "-m", "dualicl.pipeline.launch"),
        # Snakemake would guess the values' types, and garble quotes on their way to a cluster.
        *("--config", f"packed={b64encode(json.dumps(config).encode()).decode()}"),
        *(str(word) for pair in options.items() if pair[1] is not None for word in pair),
        *arguments.rest,
    ]


def main(arguments: Namespace) -> None:
    words = command(arguments)
    # Replacing this process leaves signals and the exit status to Snakemake. The variable keeps a
    # user's random.py or numbers.py in this folder from standing in for the library's.
    os.execve(sys.executable, words, os.environ | {"PYTHONSAFEPATH": "1"})
