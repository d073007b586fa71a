"""Download public data sets from their homes. Each comes under its own terms, which are shown."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dualicl.core.context import DATASETS
from dualicl.core.errors import MissingData
from dualicl.core.spec import suggest
from dualicl.datasets.catalogue import LINES, SETS
from dualicl.datasets.download import download
from dualicl.datasets.loading import find

TERMS = {name: entry.terms for entries in (SETS, LINES) for name, entry in entries.items()}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="with none, the sets are listed")
    parser.add_argument(
        "--to", type=Path, default=DATASETS, metavar="DIR", help=f"default: {DATASETS}"
    )


def main(arguments: Namespace) -> None:
    for name in arguments.names:
        if name not in TERMS:
            raise ValueError(f"there is no data set '{name}'; {suggest(name, TERMS)}")
    failed = []
    for name in arguments.names or TERMS:
        at_hand = _is_at_hand(name, arguments.to)
        print(f"{name:<22}{'at hand' if at_hand else 'missing':<9}{TERMS[name]}", flush=True)
        try:
            for file in download(name, arguments.to) if arguments.names and not at_hand else ():
                print(f"  saved {file}", flush=True)
        except ValueError as error:
            print(f"dualicl: {error}", file=sys.stderr)
            failed.append(name)
    if failed:
        raise ValueError(f"not fetched: {', '.join(failed)}")


def _is_at_hand(name: str, data: Path) -> bool:
    try:
        return bool(find(name, data))
    except MissingData:
        return False
