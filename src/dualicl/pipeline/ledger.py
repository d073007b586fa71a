"""The record of ``results/``: which files are ours, and what each was made from.

By it, a file that is out of date is taken out, and a file of the user's is never lost.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import DamagedFile
from dualicl.store.atomic import replacing, write_json
from dualicl.store.contents import checksum
from dualicl.store.locks import lock_at

RESULTS = Path("results")
LEDGER = ".published.json"


@dataclass
class Ledger:
    #: Published file -> its experiment ("" for the whole study), its job's folder, and its key.
    files: dict[str, list[str]] = field(default_factory=dict)
    checksums: dict[str, int] = field(default_factory=dict)
    #: Experiment -> the keys that are current, and so may be published.
    wanted: dict[str, list[str]] = field(default_factory=dict)
    #: The plan of the run that started last, and what that run was asked.
    latest: str = ""
    command: dict[str, Any] = field(default_factory=dict)
    #: Experiment -> the file of the study that last ran it.
    made_by: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, results: Path = RESULTS) -> "Ledger":
        try:
            found = store.read_json(results / LEDGER)
            ledger = cls(**{key: found[key] for key in asdict(cls()) if key in found})
        except (OSError, ValueError, KeyError):
            return cls()
        # Version 1 has no keys.
        ledger.files = {name: [*origin, ""][:3] for name, origin in ledger.files.items()}
        return ledger

    def write(self, results: Path = RESULTS) -> None:
        write_json(results / LEDGER, {"format": "published/2", **vars(self)})

    @classmethod
    @contextmanager
    def locked(cls) -> Iterator["Ledger"]:
        with lock_at(RESULTS / store.LOCK):
            yield cls.read()

    def owns(self, name: str) -> bool:
        """Whether the file is as a run left it."""
        path = RESULTS / name
        if name not in self.files or ".." in path.parts or path.is_absolute() or not path.is_file():
            return False
        if name in self.checksums:
            return checksum(path) == self.checksums[name]
        # Version 1 may have no checksums, so the file is compared with what it was copied from.
        sources = Path(self.files[name][1]).glob(f"[!.]*{path.suffix}")
        return path.suffix == ".json" or checksum(path) in map(checksum, sources)

    def names(self, key: str) -> list[str]:
        return [name for name, origin in self.files.items() if origin[2] == key]

    def has(self, key: str) -> bool:
        """Whether what was published under `key` is there, and unchanged."""
        names = self.names(key)
        return bool(names) and all(map(self.owns, names))

    def withdraw(self, name: str) -> None:
        """The store can give it again. What the user has changed is set aside instead."""
        if self.owns(name):
            (RESULTS / name).unlink()
            with suppress(OSError):  # the folder stays while anything else is in it
                for folder in Path(name).parents[:-1]:
                    (RESULTS / folder).rmdir()
        elif ".." not in Path(name).parts and not Path(name).is_absolute():
            set_aside(name)
        self.files.pop(name, None)
        self.checksums.pop(name, None)

    def put(self, files: Mapping[str, bytes], origin: list[str]) -> None:
        changed = {}
        for name, content in files.items():
            path = RESULTS / name
            if not (path.is_file() and path.read_bytes() == content):
                changed[path] = content
                path.unlink() if self.owns(name) else set_aside(name)
            self.files[name], self.checksums[name] = origin, zlib.crc32(content)
        self.write()  # first, so that a kill leaves no file of ours that it does not describe
        for path, content in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_bytes(content)


def set_aside(name: str) -> None:
    """Rename a user's file that has this name, or the name of a folder on the way to it."""
    path = RESULTS / name
    in_the_way = [path] if path.exists() else [p for p in path.parents if p.is_file()]
    for found in in_the_way:
        names = (found.with_stem(f"{found.stem}.found{n if n > 1 else ''}") for n in count(1))
        aside = found.rename(next(name for name in names if not name.exists()))
        print(f"dualicl: {found} was not as a run had left it, and is now {aside}.", flush=True)


def check_published(path: Path) -> None:
    """Refuse a file of some ``results/`` folder that is no longer as it was published."""
    path = path.resolve()
    for results in path.parents[:2]:
        expected = Ledger.read(results).checksums.get(path.relative_to(results).as_posix())
        if expected not in (None, checksum(path)):
            raise DamagedFile(path, "run the study again")
