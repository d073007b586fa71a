"""Reads CSV, TSV and their relatives as text cells with Arrow, and keeps each row's line number."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from dualicl.readers.cells import Cells, Indices, Places, Wanted, choose_columns, plain_name

DELIMITERS = ",;\t| "
MAX_TITLE_LINES = 100
MAX_HEADER_BYTES = 100_000
_QUOTED = '"(?:[^"]++|"")*+"'


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    line: int
    end: int  # the offset of the first byte after it


def read_delimited(raw: bytes, file: str, wanted: Wanted, prose: Sequence[str] = ()) -> Cells:
    """`raw` is UTF-8 with \\n line ends."""
    if (zero := raw.find(b"\0")) >= 0:
        line = raw.count(b"\n", 0, zero) + 1
        raise ValueError(f"{file}, line {line}: a zero byte; this is no CSV, TSV or Parquet file")
    needed = f"the columns {', '.join(prose)}" if prose else "the column 'prompt' and the others"
    header = _find_header(raw, file, wanted, needed)
    place = f"{file}, line {header.line}"
    chosen = choose_columns(header.names, wanted, place)
    try:
        table, lines = _rows(raw[header.end :], header, file, bool(prose))
    except pa.ArrowInvalid:
        raise ValueError(f"{file} has a row that is past the limit of 1 MB") from None
    found = [pc.utf8_trim_whitespace(table[position]) for position in chosen.values()]
    filled = reduce(pc.or_, (pc.not_equal(column, "") for column in found))
    if not pc.all(filled, min_count=0).as_py():
        found, lines = [column.filter(filled) for column in found], lines[filled.to_numpy()]
    columns = dict(zip(chosen, found, strict=True))
    return Cells(columns, Places(file, lines), place, header.names, header.delimiter)


def _find_header(raw: bytes, file: str, wanted: Wanted, needed: str) -> Header:
    """The line, below any title, that names most of the wanted columns under some delimiter."""
    if not raw or raw.isspace():
        raise ValueError(f"{file} is empty")
    best, most, stream = None, 1.0, io.BytesIO(raw)
    for number in range(1, MAX_TITLE_LINES + 2):
        line = stream.readline(MAX_HEADER_BYTES)
        for delimiter in (mark for mark in DELIMITERS if mark.encode() in line):
            with suppress(ValueError):  # a title need not be CSV
                text = pa.BufferReader(_unpadded(line, delimiter) + b"\n")
                options = ReadOptions(use_threads=False), ParseOptions(delimiter=delimiter)
                names = read_csv(text, *options).column_names
                known = {name for name in map(plain_name, names) if wanted(name)}
                # Spaces also part the words of a title, so they count only if nothing else does.
                score = len(known) - (delimiter == " ") * (len(names) - len(known) + 0.5)
                if score > most:
                    best, most = Header(names, delimiter, number, stream.tell()), score
    if best is None:
        raise ValueError(
            f"{file}, line 1: found no header here or in the {MAX_TITLE_LINES} lines below; it "
            f"must name {needed}, parted by commas, semicolons or tabs"
        )
    return best


def _unpadded(text: bytes, delimiter: str) -> bytes:
    """Without the spaces before a cell, which would hide its quotation marks from Arrow."""
    if delimiter == " ":
        text = "\n".join(map(str.strip, text.decode().split("\n"))).encode()
    elif b' "' not in text:
        return text
    return re.sub(f'(?<![^{delimiter}\n])(?=[ "]) *+({_QUOTED})?'.encode(), rb"\1", text)


def _stray_mark(text: bytes, delimiter: str, quoted: str) -> int | None:
    """The offset of the first cell that opens with a quotation mark and is not like `quoted`."""
    sound: Any = re.match(f'(?:[^"]++|(?<=[^{delimiter}\n])"|{quoted})*+'.encode(), text)
    return sound.end() if sound.end() < len(text) else None


def _rows(body: bytes, header: Header, file: str, prose: bool) -> tuple[pa.Table, Indices]:
    """The rows, and the line on which each starts."""
    delimiter, first, quoting = header.delimiter, header.line + 1, b'"' in body
    text = _unpadded(body, delimiter)
    # Arrow drops the marks of `"Yes," he said`, and lets an open one swallow the lines below.
    quoted = f"{_QUOTED} *(?![^{delimiter}\n])" if prose else _QUOTED
    full = (row.count(b"\t") + 1 == len(header.names) for row in io.BytesIO(body) if row.strip())
    if quoting and prose and delimiter == "\t" and all(full):
        # Tab-separated corpora mostly quote nothing, so there such marks are text.
        quoting = _stray_mark(text, delimiter, '"(?:[^"\n]++|"")*+"(?![^\t\n])') is None
        text = text if quoting else body
    if quoting and (stray := _stray_mark(text, delimiter, quoted)) is not None:
        line = first + text.count(b"\n", 0, stray)
        raise ValueError(
            f"{file}, line {line}: a quotation mark is never closed, or is out of place; "
            'enclose such a cell in " and double each " within it'
        )

    width = max(position for position, name in enumerate(header.names, start=1) if name.strip())
    table, counts = _parse(text or b"\n", header, width, quoting)
    spans = np.ones(len(table), np.int64)
    if quoting and len(table) < text.count(b"\n") + (not text.endswith(b"\n")):
        spans += sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
    lines = first + np.cumsum(spans) - spans
    if (
        row := pc.index(pc.not_equal(pc.utf8_trim_whitespace(table[width]), ""), True).as_py()
    ) >= 0:
        hint = "; with decimal commas, part the columns by semicolons" if delimiter == "," else ""
        raise ValueError(
            f"{file}, line {lines[row]}: {counts[row]} values, but the header names {width} "
            f"columns{hint}"
        )
    return table, lines


def _parse(text: bytes, header: Header, width: int, quoting: bool) -> tuple[pa.Table, Indices]:
    """`width` columns and one for all that lies beyond them; and each row's count of cells.

    Arrow reads rows of one length, so the others are set aside and read length by length.
    """
    aside: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: Any) -> str:
        aside[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def read(text: bytes, count: int) -> pa.Table:
        names = list(map(str, range(count)))
        table = read_csv(
            pa.BufferReader(text),
            ReadOptions(column_names=names, use_threads=False),
            ParseOptions(
                delimiter=header.delimiter,
                quote_char=quoting and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        empty = pa.repeat("", len(table))
        beyond = pc.binary_join_element_wise(empty, *table.columns[width:], "")
        columns = [*table.columns[:width], *[empty] * (width - count), beyond]
        return pa.table(columns, names=list(map(str, range(width + 1))))

    parts = [read(text, len(header.names))]
    parts += [read("\n".join([*rows.values(), ""]).encode(), n) for n, rows in aside.items()]
    table = pa.concat_tables(parts)
    counts = np.full(len(table), len(header.names))
    for count, rows in aside.items():
        counts[list(rows)] = count
    if aside:
        order = [np.flatnonzero(counts == count) for count in (len(header.names), *aside)]
        table = table.take(np.argsort(np.concatenate(order)))
    return table, counts
