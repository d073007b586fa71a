"""Print the Bayes prediction, and each group's posterior weight, for every row of a prompts file.

The columns are prompt, k, prediction and p1 ... pM, and the rows are in the file's order.
For chains, probability_0, probability_1, ... follow: the distribution of the next symbol.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from dualicl.api.row_posterior import column_names, row_posterior
from dualicl.cli.shared.output import add_output, write_tables
from dualicl.plan.messages import located
from dualicl.plan.world_file import read_world
from dualicl.predictors.bayes import Bayes
from dualicl.readers.prompts import read_prompts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("world", type=Path, help="a YAML file with the keys of a study's world")
    parser.add_argument(
        "prompts",
        type=Path,
        help="Parquet, CSV or TSV with the columns prompt, x1 ... xd and y; - is standard input",
    )
    add_output(parser)


def main(arguments: Namespace) -> None:
    world = read_world(arguments.world)
    with located(str(arguments.world), {}):
        bayes = Bayes(world=world)
    if arguments.output and arguments.output.resolve() == arguments.prompts.resolve():
        raise ValueError(f"--output would overwrite the prompts in {arguments.prompts}")
    rows = read_prompts(arguments.prompts, world.signature)

    def tables() -> Iterator[pa.Table]:
        for span, values in row_posterior(bayes, rows):
            if (bad := ~np.isfinite(values).all(axis=0)).any():
                cause = "the numbers in this prompt are too large for an accurate posterior"
                raise rows.places.error(span.start + bad.argmax(), cause)
            columns = [rows.names.take(rows.groups.prompt[span]), rows.groups.position[span]]
            yield pa.table([*columns, *values], ["prompt", "k", *column_names(bayes)])

    with np.errstate(all="ignore"):
        write_tables(tables(), arguments.output)
