"""Sorts a table's rows into prompts by its `prompt` column."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualicl.readers.cells import Cells, Indices, Places

_SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "mean", "average")


class Groups(NamedTuple):
    #: An Arrow array of the prompts' names, in the order in which they first appear.
    names: Any
    #: For each row, its prompt's number and how many rows of that prompt come before it.
    prompt: Indices
    position: Indices
    #: The rows, prompt after prompt.
    order: Indices
    lengths: Indices


def group_rows(cells: Cells) -> Groups:
    column = cells.columns["prompt"]
    try:
        column = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    except pa.ArrowException:
        raise ValueError(f"{cells.header}: column prompt holds {column.type}, not names") from None
    if (row := pc.index(column.fill_null(""), "").as_py()) >= 0:
        raise cells.places.error(row, "prompt is missing; every row needs its prompt's name")
    encoded = column.combine_chunks().dictionary_encode()
    prompt = encoded.indices.to_numpy().astype(np.int64)
    order, lengths = np.argsort(prompt, kind="stable"), np.bincount(prompt)
    position = np.empty_like(prompt)
    position[order] = np.arange(len(prompt)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    groups = Groups(encoded.dictionary, prompt, position, order, lengths)
    _check_names(groups, cells.places)
    return groups


def _check_names(groups: Groups, places: Places) -> None:
    """Refuse two slips that would silently make another prompt."""
    names = groups.names
    folded = (
        names if pc.all(pc.string_is_ascii(names)).as_py() else pc.utf8_normalize(names, "NFKD")
    )
    folded = pc.utf8_rtrim(pc.utf8_lower(folded), ".:")
    if (twin := pc.index(pc.equal(folded[1:], folded[:-1]), True).as_py()) >= 0:
        raise places.error(
            np.argmax(groups.prompt == twin + 1),
            f"prompt '{names[twin + 1]}' is spelled almost like '{names[twin]}' above it; "
            "spell one prompt's name one way, and two prompts' names apart",
        )
    if len(names) > 1 and groups.lengths[-1] == 1 and folded[-1].as_py() in _SUMMARY_ROWS:
        row = np.argmax(groups.prompt == len(names) - 1)
        raise places.error(row, f"'{names[-1]}' looks like a summary row; remove or rename it")
