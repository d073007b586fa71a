"""An outside model's predictions: a row for each prompt and k."""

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
#: Of a sum of probabilities that were saved with a few decimals.
ROUNDING = 0.02


@dataclass(frozen=True)
class PredictionRows:
    #: A prompt's name, in lower case -> its number.
    numbers: dict[str, int]
    #: Number * K_LIMIT + k, sorted; and the row that each comes from.
    keys: Indices
    rows: Indices
    #: Column -> its values.
    values: dict[str, Floats]
    places: Places

    def at(self, prompts: Indices, k: int) -> Floats:
        """(columns, prompts)."""
        wanted = prompts * K_LIMIT + k
        found = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        if (absent := self.keys[found] != wanted).any():
            name = next(name for name, n in self.numbers.items() if n == prompts[absent.argmax()])
            raise ValueError(f"{self.places.file} has no row for prompt '{name}' at k = {k}")
        rows = self.rows[found]
        for name, values in self.values.items():
            if (missing := np.isnan(values[rows])).any():
                raise self.places.error(rows[missing.argmax()], f"{name} is missing")
        return np.array([values[rows] for values in self.values.values()])


def read_predictions(path: Path, columns: tuple[str, ...] = ("prediction",)) -> PredictionRows:
    """Without a column k, a prompt's rows are k = 0, 1, 2, ..."""
    cells = read_cells(path, {"prompt", "k", *columns}.__contains__)
    cells.require("prompt", *columns)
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
    values = {name: numbers[name] for name in columns}
    _check_distributions(values, cells.places)
    return PredictionRows(names, keys[rows], rows, values, cells.places)


def _check_distributions(values: dict[str, Floats], places: Places) -> None:
    """An empty cell passes, since its row may not be scored."""
    if "variance" in values and (wrong := values["variance"] <= 0).any():
        found = values["variance"][wrong.argmax()]
        raise places.error(wrong.argmax(), f"variance is {found:g}, but must be positive")
    if "prediction" not in values:
        shares = np.array(list(values.values()))
        if (wrong := (shares < 0).any(axis=0) | (np.abs(shares.sum(axis=0) - 1) > ROUNDING)).any():
            raise places.error(wrong.argmax(), "the probabilities must be at least 0 and sum to 1")
