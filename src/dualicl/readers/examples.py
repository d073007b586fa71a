"""Reads a user's labelled texts: CSV, TSV, Parquet or JSON Lines, MetaICL's included."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dualicl.readers.cells import Cells, Places, choose_columns, plain_name, shorten
from dualicl.readers.table_file import read_bytes, split_cells
from dualicl.readers.text import LOST, decode

OPTIONS = "options"
MAX_CLASSES = 100
#: A bracket, after any spaces and the bytes of a byte-order mark, in any encoding.
_JSON_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*[{\[]")


class Example(NamedTuple):
    texts: tuple[str, ...]
    label: str
    options: tuple[str, ...] = ()


def read_examples(path: Path, inputs: Sequence[str], output: str) -> list[Example]:
    """`inputs` and `output` name columns. A column ``options`` may list each row's choices."""
    names = [plain_name(name) for name in (*inputs, output)]
    wanted = {*names, OPTIONS}.__contains__
    raw = read_bytes(path)
    if _JSON_START.match(raw) or path.suffix.lower() in (".json", ".jsonl"):
        text = decode(raw, str(path), lambda t: LOST not in repr(_json_columns(t, "", names)[0]))
        columns, places = _json_columns(text, str(path), names)
    else:
        cells = split_cells(raw, str(path), wanted, prose=(*inputs, output))
        cells.require(*names)
        columns = {name: column.to_pylist() for name, column in cells.columns.items()}
        places = cells.places
    examples = []
    for row, listed in enumerate(columns.get(OPTIONS) or [None] * len(places.numbers)):
        try:
            *texts, label = (_text(columns[name][row], name) for name in names)
            options = _options(listed)
            if options and label not in options:
                raise ValueError(f"'{shorten(label)}' is not among its options")
        except ValueError as error:
            raise places.error(row, str(error)) from None
        examples.append(Example(tuple(texts), label, options))
    return examples


def with_options(files: Sequence[Sequence[Example]]) -> list[list[Example]]:
    """Rows that list no options choose among all the labels in `files`."""
    labels = sorted({e.label for examples in files for e in examples if not e.options})
    if len(labels) == 1 or len(labels) > MAX_CLASSES:
        raise ValueError(f"it takes 2 to {MAX_CLASSES} different labels, and has {len(labels):,}")
    spellings: dict[str, str] = {}
    # Options that all of a file's rows share are its classes. Others belong to their own question.
    listed = ({frozenset(e.options) for e in examples if e.options} for examples in files)
    shared = (min(sets) for sets in listed if len(sets) == 1)
    for names in (*([label] for label in labels), *shared):
        # A row may offer both Yes and yes on purpose.
        for plain, label in {_plain(name): name for name in sorted(names)}.items():
            if (other := spellings.setdefault(plain, label)) != label:
                raise ValueError(f"'{other}' and '{label}' look like one label spelt in two ways")
    return [[e._replace(options=e.options or tuple(labels)) for e in file] for file in files]


def _plain(label: str) -> str:
    plain = unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
    return re.sub(r"\A\+?(-?\d+)(?:[.,]0{1,2}|\.0+)?\Z", r"\1", plain)  # 1.0 for 1


def _text(value: Any, column: str) -> str:
    if isinstance(value, list | dict | bytes):
        raise ValueError(f"'{column}' must be text, not a {type(value).__name__}")
    if value is None or value != value or not str(value).strip():  # NaN differs from itself
        raise ValueError(f"'{column}' is empty")
    return str(value).strip()


def _options(listed: Any) -> tuple[str, ...]:
    if isinstance(listed, str) and listed.strip():
        try:
            listed = json.loads(listed)
        except ValueError:
            listed = listed.split("|")
    if listed is None or listed == "" or listed == []:
        return ()
    listed = [_text(option, OPTIONS) for option in listed] if isinstance(listed, list) else []
    if len(set(listed)) < 2:
        raise ValueError("'options' must be a JSON list of two or more, or be parted by |")
    return tuple(dict.fromkeys(listed))


def _json_columns(text: str, file: str, names: list[str]) -> tuple[dict[str, list[Any]], Places]:
    import numpy as np

    columns: dict[str, list[Any]] = {name: [] for name in (*names, OPTIONS)}
    unit, numbers = "entry" if text.lstrip().startswith("[") else "line", []
    for number, record in _records(text, file, unit):
        place = f"{file}, {unit} {number}"
        if not isinstance(record, dict):
            raise ValueError(f"{place}: expected an object with the keys {', '.join(names)}")
        chosen = choose_columns(list(record), columns.__contains__, place)
        values = list(record.values())
        Cells(chosen, Places(file, np.empty(0, np.int64)), place, list(record)).require(*names)
        for name, column in columns.items():
            column.append(values[chosen[name]] if name in chosen else None)
        numbers.append(number)
    if not numbers:
        raise ValueError(f"{file} is empty")
    return columns, Places(file, np.array(numbers), unit)


def _records(text: str, file: str, unit: str) -> Iterator[tuple[int, Any]]:
    for number, part in enumerate([text] if unit == "entry" else text.split("\n"), start=1):
        if not part.strip():
            continue
        try:
            value = json.loads(part)
        except json.JSONDecodeError as error:
            line = number + error.lineno - 1
            raise ValueError(f"{file}, line {line}: not JSON: {error.msg}") from None
        yield from enumerate(value, start=1) if unit == "entry" else [(number, value)]
