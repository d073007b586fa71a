"""A table as a file holds it, before its cells are understood."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
#: Says of a column's plain name whether the column is to be read.
Wanted = Callable[[str], object]

_ALIASES = {"promptid": "prompt", "x": "x1", "predictions": "prediction", "variances": "variance"}


@dataclass(frozen=True)
class Places:
    """Where each row is in its file, for messages."""

    file: str
    numbers: Indices
    unit: str = "line"

    def name(self, row: Any) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def error(self, row: Any, cause: str) -> ValueError:
        return ValueError(f"{self.file}, {self.name(row)}: {cause}")


@dataclass(frozen=True)
class Cells:
    #: Plain name -> an Arrow column: text, or from Parquet any type.
    columns: dict[str, Any]
    places: Places
    #: The file and, if it has lines, the header's.
    header: str
    #: Every column's name as it is written.
    written: list[str]
    delimiter: str = ""

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.columns:
                found = shorten(", ".join(filter(None, self.written)), 200)
                raise ValueError(f"{self.header}: there is no column '{name}' among: {found}")


def plain_name(written: str) -> str:
    """``X_1``, ``x 1`` and ``x₁`` are all ``x1``."""
    name = re.sub(r"[\s_.\-#*\"'\ufeff\u200b]", "", unicodedata.normalize("NFKC", written)).lower()
    return _ALIASES.get(name, name)


def choose_columns(written: list[str], wanted: Wanted, header: str) -> dict[str, int]:
    """Plain name -> position, for the columns that are wanted."""
    chosen: dict[str, int] = {}
    for position, name in enumerate(map(plain_name, written)):
        if wanted(name) and chosen.setdefault(name, position) != position:
            raise ValueError(f"{header}: there are two columns named '{name}'")
    return chosen


def shorten(text: str, length: int = 40) -> str:
    return text if len(text) <= length else text[:length] + "…"
