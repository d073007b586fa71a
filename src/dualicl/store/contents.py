"""Tells a finished job's files from damaged ones, by the sizes and checksums in its record."""

import zlib
from pathlib import Path

from dualicl import store

CHUNK_BYTES = 1 << 20


def checksum(path: Path) -> int:
    """CRC-32: it is against accidents, and as quick as reading the file."""
    total = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            total = zlib.crc32(chunk, total)
    return total


def inventory(folder: Path) -> dict[str, dict[str, int]]:
    """A record's entries on what the job left. Hidden files are scratch and resume state."""
    ours = (store.DESCRIPTION, store.RECORD)
    found = sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/**/[!.]*")])
    paths = {p.relative_to(folder).as_posix(): p for p in found if p.is_file()}
    paths = {name: path for name, path in paths.items() if name not in ours}
    return {
        "files": {name: path.stat().st_size for name, path in paths.items()},
        "checksums": {name: checksum(path) for name, path in paths.items()},
    }


def is_complete(folder: Path) -> bool:
    """Whether the job has finished and its files have their sizes. It reads none of them."""
    try:
        sizes = store.read_json(folder / store.RECORD)["files"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


def damaged_files(folder: Path) -> list[Path]:
    """Those whose contents differ from the record. A record need not have checksums."""
    try:
        checksums = store.read_json(folder / store.RECORD).get("checksums", {})
    except (OSError, ValueError):
        return []
    paths = {folder / name: expected for name, expected in checksums.items()}
    return [path for path, right in paths.items() if path.is_file() and checksum(path) != right]


def is_intact(folder: Path) -> bool:
    return is_complete(folder) and not damaged_files(folder)
