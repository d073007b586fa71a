"""A user's prompts: a row per example, with the columns prompt, x1 … xd and y."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dualicl.core.records import Floats, Sample, Signature
from dualicl.readers.cells import Cells, Indices, Places
from dualicl.readers.grouping import Groups, group_rows
from dualicl.readers.numbers import read_numbers
from dualicl.readers.table_file import read_cells

_INPUT = re.compile(r"x\d{1,9}", re.ASCII)


@dataclass(frozen=True)
class PromptRows:
    """The arrays are in the file's order. A missing last label is NaN."""

    x: Floats  # (d, rows)
    y: Floats
    clean: Floats
    groups: Groups
    places: Places
    signature: Signature

    @property
    def names(self) -> Any:
        return self.groups.names

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.groups.lengths) - self.groups.lengths

    @cached_property
    def scored_lengths(self) -> Indices:
        """How many rows of each prompt have a label to score against."""
        last = self.groups.order[self.starts + self.groups.lengths - 1]
        return self.groups.lengths - np.isnan(self.clean[last])

    def rows(self, prompts: Indices, length: int) -> Indices:
        """(prompts, length): the first rows of each of these prompts."""
        return self.groups.order[self.starts[prompts, None] + np.arange(length)]

    def sample(self, prompts: Indices, length: int) -> Sample:
        """A missing last label, which no prediction may use, becomes 0."""
        rows, (_, inputs, labels) = self.rows(prompts, length), self.signature
        parts = ((self.x.T[rows], inputs), (self.y[rows], labels), (self.clean[rows], labels))
        return Sample(*(np.nan_to_num(part).astype(int if n else float) for part, n in parts))


def read_prompts(path: Path, signature: Signature | None = None) -> PromptRows:
    """Raises ValueError, with the cause and the line, if it is not a file of such examples."""
    cells = read_cells(path, lambda n: n in ("prompt", "k", "y", "yclean") or _INPUT.fullmatch(n))
    inputs = _input_names(cells, signature)
    signature = signature or Signature(len(inputs))
    labels = [name for name in ("y", "yclean") if name in cells.columns]
    numbers = read_numbers(cells, [name for name in cells.columns if name != "prompt"])
    groups = group_rows(cells)

    last = groups.position == groups.lengths[groups.prompt] - 1
    for name in inputs + labels:
        values, is_label = numbers[name], name in labels
        if (missing := np.isnan(values) & ~(last & is_label)).any():
            note = "; only a prompt's last label may be empty" if is_label else ""
            raise cells.places.error(missing.argmax(), f"{name} is missing{note}")
        classes = signature.label_classes if is_label else signature.input_classes
        if classes and (wrong := ~np.isin(np.nan_to_num(values), range(classes))).any():
            row = wrong.argmax()
            raise cells.places.error(
                row, f"{name} is {values[row]:g}, but this world's classes are 0 to {classes - 1}"
            )
    if not inputs and (bare := np.isnan(numbers["y"]) & (groups.position == 0)).any():
        raise cells.places.error(
            bare.argmax(), "this prompt has no symbol; if it is a note, remove it"
        )
    if "k" in numbers:
        _check_order(numbers["k"], groups, cells.places)
    x = np.stack([numbers[name] for name in inputs]) if inputs else np.empty((0, len(last)))
    return PromptRows(x, numbers["y"], numbers[labels[-1]], groups, cells.places, signature)


def _input_names(cells: Cells, signature: Signature | None) -> list[str]:
    if "x0" in cells.columns:
        raise ValueError(f"{cells.header}: there is a column x0, but inputs are numbered from x1")
    found = sum(bool(_INPUT.fullmatch(name)) for name in cells.columns)
    names = [f"x{i}" for i in range(1, max(found, not signature or signature.d > 0) + 1)]
    cells.require("prompt", *names, "y")
    if signature and found != signature.d:
        raise ValueError(
            f"{cells.header}: the inputs have dimension {found} (up to column x{found}), "
            f"but the world has dimension {signature.d}"
        )
    return names


def _check_order(k: Floats, groups: Groups, places: Places) -> None:
    """A sorted spreadsheet would otherwise be read as other prompts, without a word."""
    falls = (np.diff(k[groups.order]) < 0) & (groups.position[groups.order[1:]] > 0)
    if falls.any():
        row = groups.order[falls.argmax() + 1]
        raise places.error(row, f"k falls to {k[row]:g}; a prompt's rows must be in order")
