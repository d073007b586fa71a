"""Print the JSON Schema of study files, with which an editor completes and checks their keys."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dualicl.plan.schema import study_schema
from dualicl.store.atomic import write_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: standard output"
    )


def main(arguments: Namespace) -> None:
    if arguments.output:
        write_json(arguments.output, study_schema())
    else:
        print(json.dumps(study_schema(), indent=1))
