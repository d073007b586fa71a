"""Evaluation prompts as Parquet, a row group per block, so that they stream both ways.

Random numbers do not compress, so the files are plain: encoding them would only cost time.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dualicl.core.blocks import Block, Summaries, sequence_block
from dualicl.core.records import Sample
from dualicl.core.sufficient import Statistics, packed_size
from dualicl.store.atomic import replacing
from dualicl.store.formats import check_format

FILE = "prompts.parquet"
FORMAT = "prompts/1"
#: A file with no rows, which says how to draw a quasi-Monte Carlo or weighted sample. Version 3
#: added the form, and the world whose rare prompts are drawn too.
RECIPE_FORMAT = "prompts/3"
#: Wider inputs, which are images, go in one column of lists.
MAX_INPUT_COLUMNS = 128


def write_sequences(folder: Path, samples: Iterable[tuple[int, Sample]], ks: Iterable[int]) -> None:
    """A row per example, prompt after prompt: the layout of a user's prompts file."""

    def table(first: int, sample: Sample) -> pa.Table:
        count, length, d = sample.x.shape
        columns = {"prompt": np.repeat(np.arange(first, first + count), length)}
        if d > MAX_INPUT_COLUMNS:
            columns["x"] = pa.FixedSizeListArray.from_arrays(sample.x.ravel(), d)
        else:
            columns |= {f"x{i + 1}": sample.x[..., i].ravel() for i in range(d)}
        return pa.table(columns | {"y": sample.y.ravel(), "y_clean": sample.clean.ravel()})

    _write(folder, (table(*numbered) for numbered in samples), {"form": "sequences", "k": list(ks)})


def write_recipe(folder: Path, recipe: dict[str, Any]) -> None:
    empty = pa.table({"prompt": pa.array([], pa.int64())})
    metadata = {"dualicl.format": RECIPE_FORMAT, "dualicl.about": json.dumps({"recipe": recipe})}
    with replacing(folder / FILE) as scratch:
        pq.write_table(empty.replace_schema_metadata(metadata), scratch)


def read_recipe(folder: Path) -> dict[str, Any] | None:
    """None if the file holds the prompts themselves."""
    return _about(folder).get("recipe")


def _about(folder: Path) -> dict[str, Any]:
    metadata = pq.read_schema(folder / FILE).metadata
    check_format(metadata[b"dualicl.format"].decode(), RECIPE_FORMAT, folder / FILE)
    return json.loads(metadata[b"dualicl.about"])


def _write(folder: Path, tables: Iterator[pa.Table], about: dict[str, Any]) -> None:
    first = next(tables)
    schema = first.schema.with_metadata(
        {"dualicl.format": FORMAT, "dualicl.about": json.dumps(about)}
    )
    with (
        replacing(folder / FILE) as scratch,
        pq.ParquetWriter(
            scratch,
            schema,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
            write_batch_size=1 << 15,
        ) as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table, row_group_size=len(table))


def read_blocks(folder: Path) -> Iterator[Block]:
    about = _about(folder)
    with pq.ParquetFile(folder / FILE, pre_buffer=False) as file:
        ks, first = tuple(about["k"]), 0
        wanted = [name for name in file.schema_arrow.names if name not in ("prompt", "k")]
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, columns=wanted, use_threads=False)
            if about["form"] == "sequences":
                block = _sequences(table, ks, first)
            else:
                columns = [column.to_numpy() for column in table.columns]
                block = _summaries(columns, ks, first, about["d"])
            first += len(block.clean[0])
            yield block


def _sequences(table: pa.Table, ks: tuple[int, ...], first: int) -> Block:
    names = [name for name in table.column_names if name != "x"]
    *inputs, y, clean = (table[name].to_numpy().reshape(-1, ks[-1] + 1) for name in names)
    if "x" in table.column_names:
        images = table["x"].combine_chunks().flatten().to_numpy().reshape(*y.shape, -1)
        return sequence_block(Sample(images, y, clean), ks, first)
    # Prompts last in memory, which is how exact inference reads them.
    x = np.empty((ks[-1] + 1, len(inputs), len(y)), dtype=(inputs[0] if inputs else y).dtype)
    for i, coordinate in enumerate(inputs):
        x[:, i] = coordinate.T
    return sequence_block(Sample(x.transpose(2, 0, 1), y, clean), ks, first)


def _summaries(columns: list[Any], ks: tuple[int, ...], first: int, d: int) -> Block:
    """`prompts/1` can hold statistics: a row per prompt and k, with each k's prompts together."""
    values = np.stack([column.reshape(len(ks), -1) for column in columns], axis=1)
    entries = {}
    for k, at_k in zip(ks, values, strict=True):
        query, x_sum, xy, gram, _ = np.split(at_k, np.cumsum([d, d, d, packed_size(d)]))
        entries[k] = Statistics(k, query, x_sum, gram, xy)
    return Block(Summaries(ks, entries.__getitem__, first), list(values[:, -1]))
