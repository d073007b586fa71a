"""Opens a user's table, whatever its name says: Parquet or delimited text, within limits."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualicl.readers.cells import Cells, Places, Wanted, choose_columns
from dualicl.readers.delimited import read_delimited
from dualicl.readers.text import LOST, decode

MAX_BYTES = 2 * 10**9
#: Rows times the columns that are read. A small Parquet file can hold any number of them.
MAX_CELLS = 2 * 10**8
_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"\x93NUMPY": "a NumPy file",
}


def read_cells(path: Path, wanted: Wanted) -> Cells:
    """The wanted columns of a file that has at least one row. ``-`` is standard input."""
    return split_cells(read_bytes(path), _name(path), wanted)


def _name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def read_bytes(path: Path) -> bytes:
    try:
        if str(path) == "-":
            return _read(sys.stdin.buffer, 0, _name(path))
        with path.open("rb") as file:
            return _read(file, path.stat().st_size, _name(path))
    except OSError as error:
        raise ValueError(f"cannot read {_name(path)}: {error.strerror}") from None


def split_cells(raw: bytes, name: str, wanted: Wanted, prose: Sequence[str] = ()) -> Cells:
    """`prose` names the columns of a table of sentences, in which quotation marks may be text."""

    def is_intact(text: str) -> bool:
        columns = read_delimited(text.encode(), name, wanted, prose).columns.values()
        return not any(pc.any(pc.match_substring(column, LOST)).as_py() for column in columns)

    for magic, what in _OTHER_FORMATS.items():
        if raw.startswith(magic):
            raise ValueError(f"{name} is {what}; save it as CSV, TSV or Parquet")
    if raw.startswith(b"PAR1"):
        cells = _read_parquet(raw, name, wanted)
    else:
        if not raw.isascii() or any(byte in raw for byte in (b"\r", b"\0", b"\x1a")):
            raw = decode(raw, name, is_intact).encode()
        cells = read_delimited(raw, name, wanted, prose)
    if not len(cells.places.numbers):
        raise ValueError(f"{name} is empty: it has a header but no rows")
    return cells


def _read(file: BinaryIO, size: int, name: str) -> bytes:
    # A pipe has no size to go by, so it is read in pieces until it is known to be too long.
    pieces, total = list[bytes](), 0
    while max(size, total) <= MAX_BYTES:
        if not (piece := file.read(max(size - total, 1 << 20))):
            return b"".join(pieces)
        pieces.append(piece)
        total += len(piece)
    raise ValueError(f"{name} is past the limit of {MAX_BYTES:,} bytes; split it")


def _read_parquet(raw: bytes, name: str, wanted: Wanted) -> Cells:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(raw))
        written, rows = file.schema_arrow.names, file.metadata.num_rows
        chosen = choose_columns(written, wanted, name)
        if rows * max(len(chosen), 1) > MAX_CELLS:
            raise ValueError(f"{name} is past the limit of {MAX_CELLS:,} values; split it")
        table = file.read([written[position] for position in chosen.values()], use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is not a whole Parquet file: {error}") from None
    columns = {key: table[written[position]] for key, position in chosen.items()}
    return Cells(columns, Places(name, np.arange(1, rows + 1), "row"), name, written)
