"""Keeps this machine's paths, and keys, out of a bundle."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dualicl.bundle.places import Places, settled

_PATH = re.compile(r"(?<![\w.:/<\\)])/(?:[\w.@+~-]+/)+[\w.@+~-]*")
_KEY = re.compile(
    rb"\b(sk-[\w-]{20,}|(hf|gh[pos])_[A-Za-z0-9]{30,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})"
    rb"|PRIVATE KEY-----"
    rb"""|(?i:api_?key|password)["']?\s*[:=]\s*["'](?=[\w/+-]*\d)[\w/+-]{16,}"""
)
_KEY_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
SHORTEST_KEY = 8
#: Of each file. Past this there are only weights.
SEARCHED_BYTES = 20_000_000


def without_paths(value: Any, places: Places) -> Any:
    """JSON data in which each absolute path has become its place in the bundle, or its name."""
    if isinstance(value, dict):
        return {key: without_paths(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [without_paths(item, places) for item in value]
    if not isinstance(value, str):
        return value

    def relative(path: str) -> str:
        return str(places.of(settled(path)) or Path(path).name)

    if (
        value.startswith("/")
        and "\n" not in value
        and (Path(value).parent.is_dir() or _PATH.match(value))
    ):
        return relative(value)
    for folder in places.folders():
        value = re.sub(_start_of_path(folder), lambda _, f=folder: relative(f), value)  # type: ignore[misc]
    return value


def _start_of_path(folder: str) -> str:
    return rf"(?<![\w.]){re.escape(folder)}(?![\w.-])"


def check(folder: Path, places: Places, key_variables: set[str]) -> None:
    """Refuse a bundle in which any is left. The message holds no key."""
    keys = {
        name: value.encode(errors="replace")
        for name, value in os.environ.items()
        if (name in key_variables or _KEY_VARIABLE.search(name)) and len(value) >= SHORTEST_KEY
    }
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        name, content = path.relative_to(folder), b"\n".join(_searchable(path))
        for variable in (variable for variable, key in keys.items() if key in content):
            raise ValueError(f"{name} holds the value of {variable}; take it out of that file")
        if path.suffix != ".html" and _KEY.search(content):  # the page's pictures are base 64
            raise ValueError(f"{name} holds what looks like a key; read it from the environment")
        for ours in places.folders():
            # Base 64 can spell a path as short as /root.
            is_there = os.fsencode(ours) in content and re.search(
                os.fsencode(_start_of_path(ours)), re.sub(rb"base64,[\w+/=]+", b"", content)
            )
            if is_there:
                raise ValueError(
                    f"{name} holds the absolute path {ours}, which a co-author will not have; "
                    "write it relative to the study, and run the study again"
                )


def _searchable(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield file.read(SEARCHED_BYTES)
    if path.suffix == ".parquet":  # its text is compressed
        with pq.ParquetFile(path) as table:
            names = [field.name for field in table.schema_arrow if field.type == pa.string()]
            for column in table.read(names).columns:
                yield from (text.encode() for text in column.unique().drop_null().to_pylist())
