"""Text prompts as Parquet: a row per episode."""

import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dualicl.core.episodes import Case, Episode, Item, Layout
from dualicl.store.atomic import replacing
from dualicl.store.formats import check_format

FILE = "episodes.parquet"
FORMAT = "episodes/1"
_PARTS = ("demonstrations", "queries")


def write_episodes(folder: Path, episodes: Iterable[Episode], ks: Iterable[int]) -> None:
    rows = [
        episode._asdict()
        | {"layout": episode.layout._asdict()}
        | {part: [item._asdict() for item in getattr(episode, part)] for part in _PARTS}
        for episode in episodes
    ]
    metadata = {"dualicl.format": FORMAT, "dualicl.about": json.dumps({"k": list(ks)})}
    with replacing(folder / FILE) as scratch:
        pq.write_table(pa.Table.from_pylist(rows, metadata=metadata), scratch)


def read_cases(folder: Path) -> list[Case]:
    """Each episode at each k at which it is to be scored."""
    with pq.ParquetFile(folder / FILE) as file:
        metadata = file.schema_arrow.metadata
        check_format(metadata[b"dualicl.format"].decode(), FORMAT, folder / FILE)
        rows = file.read(use_threads=False).to_pylist()
    for row in rows:
        row["layout"] = Layout(**row["layout"])
        for part in _PARTS:
            row[part] = tuple(Item(**i | {"options": tuple(i["options"])}) for i in row[part])
    ks = json.loads(metadata[b"dualicl.about"])["k"]
    return [Case(Episode(**row), k) for row in rows for k in ks]
