"""Notices that a file was changed even if it was put back, from times that no program can set."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dualicl.usercode.folders import left_out, list_folder


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int
    #: Of the last write, rename or change of `modified`.
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Stamps:
    """How some files and folders, and every link and folder on the way to them, stand now."""

    def __init__(self) -> None:
        self.stamps: dict[Path, Stamp] = {}
        #: Folders that only lead somewhere; their other entries may come and go.
        self.passed: set[Path] = set()
        #: Folders that count whole -> their entries that do, and those that do not.
        self.entries: dict[Path, tuple[set[str], set[str]]] = {}

    def add(self, path: Path, hidden: bool = True) -> None:
        self._add_route(path)
        if path.is_dir():
            listing = list_folder(path, hidden)
            for name in (*listing.folders, *listing.files, *listing.aliases):
                self._add_route(path / name)
            for folder in map(Path.resolve, listing.folders.values()):
                self.entries[folder] = _entries(folder)

    def _add_route(self, path: Path) -> None:
        for step in route(path):
            if step not in self.stamps:
                self.stamps[step] = Stamp.of(step.lstat())
                if _is_real_folder(step):
                    self.passed.add(step)

    def covers(self, file: Path) -> bool:
        return all(step in self.stamps for step in route(file) if not _is_real_folder(step))

    def first_change(self) -> Path | None:
        # Backwards, so that a file is named rather than the folder that holds it.
        return next((path for path in reversed(self.stamps) if self._has_changed(path)), None)

    def _has_changed(self, path: Path) -> bool:
        with suppress(OSError):
            before, now = self.stamps[path], Stamp.of(path.lstat())
            if now == before:
                return False
            if now.inode != before.inode or path not in self.passed:
                return True
            if now.modified == before.modified:  # no entry came or went, so it was moved
                return True
            if path in self.entries:
                (counted, others), found = self.entries[path], _entries(path)
                if found[0] != counted or found[1] == others:  # no by-product explains it
                    return True
                self.entries[path] = found
            self.stamps[path] = now
            return False
        return True


def route(path: Path) -> list[Path]:
    """Every folder and link that is passed in opening `path`, and the end, by their real names."""
    steps, here = [], Path(path.anchor)
    for part in path.parts[1:]:
        here = here.parent if part == ".." else here / part
        steps.append(here)
        if here.is_symlink():
            steps += route(here.parent / here.readlink())
            here = here.resolve()
    return steps


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _entries(folder: Path) -> tuple[set[str], set[str]]:
    others = left_out(folder)
    return {entry.name for entry in folder.iterdir()} - others, others
