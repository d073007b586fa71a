"""Opens an experiment's tables with the pieces of each row's error, for pairing."""

from functools import cache
from pathlib import Path
from typing import Any

from dualicl.core.records import Row
from dualicl.results.selection import Results
from dualicl.store import tables

#: The tables whose rows have a partner in ``noise.parquet``, and what tells the rows apart.
PAIRED = {"curves": (), "snapshots": ("step",), "seeds": ("step", "seed")}


def open_results(folder: Path) -> Results:
    """Release 0.1 kept no pieces, and its errors are added instead."""
    about = tables.about(folder)
    stored = cache(lambda: tables.read(folder, "noise"))

    def read(name: str) -> list[Row]:
        rows = tables.read(folder, name)
        if name not in PAIRED or not rows:
            return rows

        def place(row: Row) -> tuple[Any, ...]:
            return tuple(
                row[key] for key in ("series", "metric", "k", *PAIRED[name], *about["swept"])
            )

        noise = {place(row): row["noise"] for row in stored() if row["table"] == name}
        return [row | {"noise": noise.get(place(row))} for row in rows]

    return Results(cache(read), about["swept"], about["series"])
