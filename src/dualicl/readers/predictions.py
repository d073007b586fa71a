"""An outside model's predictions: the columns prompt, prediction and, optionally, k."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from dualicl.core.records import Floats
from dualicl.readers.cells import Indices, Places
from dualicl.readers.grouping import group_rows
from dualicl.readers.numbers import read_numbers
from dualicl.readers.table_file import read_cells

K_LIMIT = 2**31


@dataclass(frozen=True)
class PredictionRows:
    #: A prompt's name, in lower case -> its number.
    numbers: dict[str, int]
    #: Number * K_LIMIT + k, sorted; and the row that each comes from.
    keys: Indices
    rows: Indices
    values: Floats
    places: Places

    def at(self, prompts: Indices, k: int) -> Floats:
        wanted = prompts * K_LIMIT + k
        found = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        if (absent := self.keys[found] != wanted).any():
            name = next(name for name, n in self.numbers.items() if n == prompts[absent.argmax()])
            raise ValueError(f"{self.places.file} has no row for prompt '{name}' at k = {k}")
        rows = self.rows[found]
        if (missing := np.isnan(self.values[rows])).any():
            raise self.places.error(rows[missing.argmax()], "prediction is missing")
        return self.values[rows]


def read_predictions(path: Path) -> PredictionRows:
    """Without a column k, a prompt's rows are k = 0, 1, 2, ..."""
    cells = read_cells(path, {"prompt", "k", "prediction"}.__contains__)
    cells.require("prompt", "prediction")
    numbers = read_numbers(cells, [name for name in cells.columns if name != "prompt"])
    groups = group_rows(cells)
    k = numbers.get("k", groups.position)
    if (wrong := ~((k >= 0) & (k < K_LIMIT) & (k == np.floor(k)))).any():
        row = wrong.argmax()
        found = "missing" if np.isnan(k[row]) else f"{k[row]:g}"
        raise cells.places.error(row, f"k is {found}; it counts the examples before the query")
    keys = groups.prompt * K_LIMIT + k.astype(np.int64)
    rows = np.argsort(keys, kind="stable")
    if (repeated := np.diff(keys[rows]) == 0).any():
        first, second = rows[repeated.argmax() :][:2]
        raise cells.places.error(
            second, f"this prompt and k already have a prediction, on {cells.places.name(first)}"
        )
    # Our own CSV files have an apostrophe before a name that would be taken for a formula.
    written = pc.replace_substring_regex(groups.names, "^'([-+=@])", r"\1").to_pylist()
    names = {name.lower(): number for number, name in enumerate(written)}
    return PredictionRows(names, keys[rows], rows, numbers["prediction"], cells.places)
