"""Reads the files of public data sets, as their publishers wrote them.

Each reader gives rows of texts with the publisher's code for their class.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence

from dualicl.readers.text import decode

Rows = Iterator[tuple[tuple[str, ...], str]]


def lines(raw: bytes, encoding: str | None = None) -> list[str]:
    text = raw.decode(encoding, errors="replace") if encoding else decode(raw, "its text")
    # Not `splitlines`, which also breaks at characters that occur inside these sentences.
    return [line for line in re.split("[\r\n]", text) if line.strip()]


def zipped_lines(raw: bytes, member: str, encoding: str | None = None) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        return lines(archive.read(member), encoding)


def tab_separated(raw: bytes, texts: Sequence[int], label: int, header: bool = True) -> Rows:
    """Quotation marks are part of the text."""
    for line in lines(raw)[header:]:
        cells = line.split("\t")
        yield tuple(cells[column] for column in texts), cells[label].strip()


def file_per_class(raw: bytes, members: Mapping[str, str]) -> Rows:
    for code, member in members.items():
        yield from (((line,), code) for line in zipped_lines(raw, member))


def question_classes(raw: bytes) -> Rows:
    """``COARSE:fine question``."""
    for line in lines(raw):
        classes, question = line.split(" ", 1)
        yield (question,), classes.partition(":")[0]


def phrase_bank(raw: bytes) -> Rows:
    """``sentence@class``."""
    for line in zipped_lines(raw, "FinancialPhraseBank-v1.0/Sentences_AllAgree.txt", "cp1252"):
        sentence, code = line.rsplit("@", 1)
        yield (sentence,), code.strip()


def hub_parquet(raw: bytes, texts: Sequence[str]) -> Rows:
    """The code is the class's name where the file states the names, and else its number."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(raw))
    about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
    names = about.get("info", {}).get("features", {}).get("label", {}).get("names", ())
    table = file.read([*texts, "label"], use_threads=False).to_pydict()
    for *cells, label in zip(*(table[name] for name in (*texts, "label")), strict=True):
        yield tuple(cells), names[label] if 0 <= label < len(names) else str(label)
