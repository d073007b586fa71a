"""The arguments that choose a study, which several commands share."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from dualicl.cli.shared import shipped
from dualicl.core.context import SCALES
from dualicl.core.errors import StudyError

DEFAULT_STUDY = "study.yaml"
STUDY_HELP = f"a study file (default: {DEFAULT_STUDY}), or a shipped study's name, such as paper"


def add_study_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a value, as in experiments.mine.world.sigma_w=1/4; may be repeated",
    )
    parser.add_argument("--scale", choices=SCALES, help="default: the study's, or laptop")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="this experiment alone; the others' results stay if they are current. May be repeated",
    )
    add_directory(parser)


def add_directory(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-d",
        "--directory",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where store/ and results/ are kept (default: here)",
    )


def study_file(arguments: Namespace) -> Path:
    """With no study named and none at hand, it is the paper's, as for Snakemake itself."""
    studies = shipped.studies()
    if arguments.study is not None:
        if Path(arguments.study).is_file():
            return Path(arguments.study).absolute()
        if arguments.study in studies:
            return studies[arguments.study]
        raise StudyError(
            f"there is no study file {arguments.study}; the shipped studies are: "
            + ", ".join(studies)
        )
    for path in (Path(DEFAULT_STUDY), arguments.directory / DEFAULT_STUDY):
        if path.is_file():
            return path.absolute()
    print(
        f"There is no {DEFAULT_STUDY} here (`dualicl init` writes one): using the paper's study.",
        file=sys.stderr,
    )
    return studies["paper"]


def settings(arguments: Namespace) -> dict[str, Any]:
    return {key: value for key in ("scale", "only") if (value := getattr(arguments, key))}
