"""Writes a table piece by piece: as CSV to standard output, or to a file by its suffix."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dualicl.results.markup import FORMULA
from dualicl.store.atomic import replacing


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a .csv, .tsv or .parquet file (default: CSV on standard output)",
    )


def write_tables(tables: Iterator[pa.Table], path: Path | None) -> None:
    first = next(tables)  # so that bad input fails before anything is written
    tables = chain([first], tables)
    if path is None or str(path) in ("-", "/dev/stdout"):
        return _write_text(tables, first.column_names, sys.stdout.buffer, ",")
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as stream:
            return _write_text(tables, first.column_names, stream, ",")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() != ".parquet":
            delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
            return _write_text(tables, first.column_names, file, delimiter)
        import pyarrow.parquet as pq

        with pq.ParquetWriter(file, first.schema) as writer:
            for table in tables:
                writer.write_table(table)


def _write_text(tables: Iterator[pa.Table], names: list[str], file: BinaryIO, mark: str) -> None:
    file.write(f"{mark.join(names)}\n".encode())
    for table in tables:
        table = pa.table([_as_text(column) for column in table.columns], names)
        # Arrow quotes either all text or none.
        awkward = pc.any(pc.match_substring_regex(table["prompt"], f'[{mark}"\r\n]')).as_py()
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=mark, quoting_style="needed" if awkward else "none"
        )
        pyarrow.csv.write_csv(table, file, options)


def _as_text(column: Any) -> Any:
    """With an apostrophe before whatever looks like a formula."""
    if column.type not in (pa.string(), pa.large_string()):
        return column
    return pc.replace_substring_regex(column, FORMULA, r"'\1")
