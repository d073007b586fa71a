"""Sorts a table's rows into prompts by its `prompt` column."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dualicl.readers.cells import Cells, Indices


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
    return Groups(encoded.dictionary, prompt, position, order, lengths)
