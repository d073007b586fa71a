"""Rows as CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

#: A spreadsheet would run such text as a formula. A signed number is no formula.
FORMULA = r"(?s)^([=@\t\r]|[-+].*[^0-9.])"
_NUMBER = re.compile(r"-[\d.]+(e-?\d+)?")


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    """The first row is the header. Text that looks like a formula gets an apostrophe first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return re.sub(FORMULA, r"'\1", value.replace("\r", "\n"))
