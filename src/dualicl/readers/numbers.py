"""Reads columns as numbers, under the one way of writing them that fits the whole file."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualicl.core.records import Floats
from dualicl.readers.cells import Cells, shorten

#: Larger values would overflow when squared and summed.
MAX_MAGNITUDE = 1e100
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?")
_GAPS = " \u00a0\u202f\u2009'’"


def _pattern(mark: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}{_GAPS}]\d{{3}})+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


#: Decimal mark -> the other mark, which may then part thousands.
_GROUPING = {".": ",", ",": "."}


def read_numbers(cells: Cells, names: Sequence[str]) -> dict[str, Floats]:
    """Missing values become NaN; anything else that is no finite number is refused."""
    numbers, text = {}, {}
    for name in names:
        column = cells.columns[name]
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if "string" in str(column.type) and not pa.types.is_nested(column.type):
            text[name] = column.cast(pa.string())
            continue
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
        if not any(is_kind(column.type) for is_kind in kinds):
            raise ValueError(f"{cells.header}: column {name} holds {column.type}, not numbers")
        numbers[name] = column.cast(pa.float64(), safe=False).to_numpy()
    numbers |= _parse(cells, text)
    for name, values in numbers.items():
        if (large := np.abs(values) >= MAX_MAGNITUDE).any():
            row = large.argmax()
            raise cells.places.error(
                row, f"{name} is {values[row]:g}; it must be finite and below {MAX_MAGNITUDE:g}"
            )
    return numbers


def _parse(cells: Cells, text: dict[str, Any]) -> dict[str, Floats]:
    if cells.delimiter != ";":  # where semicolons are usual, a point may part thousands
        with suppress(pa.ArrowInvalid):
            return {
                name: _floats(pc.if_else(pc.equal(column, ""), None, column))
                for name, column in text.items()
            }
    text = {name: _tidy(column) for name, column in text.items()}
    mark = _decimal_mark(cells, text)
    numbers = {}
    for name, column in text.items():
        column = pc.replace_substring_regex(column, f"[+{_GROUPING[mark]}{_GAPS}]", "")
        numbers[name] = _floats(pc.replace_substring(column, mark, "."))
    return numbers


def _floats(column: Any) -> Floats:
    return column.cast(pa.float64()).to_numpy()


def _tidy(column: Any) -> Any:
    """Without spaces, a spreadsheet's leading apostrophe and typeset minus signs."""
    column = pc.replace_substring(pc.utf8_trim(column, f"\t\u200b{_GAPS}"), "−", "-")
    return pc.if_else(pc.is_in(pc.ascii_lower(column), pa.array(MISSING)), None, column)


def _decimal_mark(cells: Cells, text: dict[str, Any]) -> str:
    def first(mask_of: Any) -> tuple[int, str] | None:
        """The first row, and its column, where `mask_of(column)` is true."""
        hits = [(pc.index(mask_of(column), True).as_py(), name) for name, column in text.items()]
        return min((hit for hit in hits if hit[0] >= 0), default=None)

    def misfits(column: Any, mark: str) -> Any:
        return pc.invert(pc.match_substring_regex(column, _pattern(mark, _GROUPING[mark])))

    def shown(row: int, name: str) -> str:
        return f"{name} is {shorten(text[name][row].as_py())!r}"

    not_point, not_comma = (first(lambda c, mark=mark: misfits(c, mark)) for mark in ".,")
    if not_point and not_comma:
        if neither := first(lambda column: pc.and_(misfits(column, "."), misfits(column, ","))):
            raise cells.places.error(neither[0], f"{shown(*neither)}, which is not a finite number")
        earlier, later = sorted([not_point, not_comma])
        raise cells.places.error(
            later[0],
            f"{shown(*later)}, but on {cells.places.name(earlier[0])} {shown(*earlier)}; "
            "use decimal points or decimal commas, not both",
        )
    if not_point or not_comma:
        return "," if not_point else "."
    # Every mark has three digits after it. Trust the usual one, and do not guess at the other.
    usual = "," if cells.delimiter == ";" else "."
    if unusual := first(lambda column: pc.match_substring(column, _GROUPING[usual])):
        raise cells.places.error(
            unusual[0],
            f"{shown(*unusual)}, which may be a fraction or thousands; "
            f"write decimals with '{usual}' and no mark between thousands",
        )
    return usual
