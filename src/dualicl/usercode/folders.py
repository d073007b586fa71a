"""Which files a path stands for: through links and hidden folders, but not caches or our output."""

import os
from collections import deque
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from dualicl import store

MAX_FOLDER_FILES = 10_000
#: What tools and editors keep beside a user's files, and rewrite at will.
BY_PRODUCTS = (
    *("__pycache__", ".git", ".hg", ".svn", ".jj", ".snakemake", ".ipynb_checkpoints"),
    *(".idea", ".vscode", ".DS_Store", ".lock", ".locks", ".nfs*", ".*.partial"),
    *(".*.sw?", ".#*", ".~lock.*"),
)
#: A folder that holds one of these is a cache or a Python environment.
TAGS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
OUTPUTS = (store.STORE.name, "results")


class Listing(NamedTuple):
    """Everything under a folder, by its path from there."""

    files: dict[str, Path]
    #: The folder itself is the first.
    folders: dict[str, Path]
    #: Second ways into a folder, cycles among them -> where they lead.
    aliases: dict[str, str]


def is_by_product(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in BY_PRODUCTS)


def left_out(folder: Path) -> set[str]:
    """The names in `folder` that no key follows."""
    ours = OUTPUTS if _is_workplace(folder) else ()
    return {
        entry.name
        for entry in folder.iterdir()
        if entry.name in ours
        or is_by_product(entry.name)
        or (_can_enter(entry) and any((entry / tag).exists() for tag in TAGS))
    }


def _can_enter(path: Path) -> bool:
    return os.access(path, os.R_OK | os.X_OK) and path.is_dir()


def _is_workplace(folder: Path) -> bool:
    return folder.samefile(".") or any(folder.glob(f"{store.STORE}/*/*/{store.DESCRIPTION}"))


def list_folder(root: Path, hidden: bool = True) -> Listing:
    listing, waiting = Listing({}, {}, {}), deque([root])
    # A link to a folder above is a cycle too, and would bring in all that lies around.
    seen = {above: "../" * n for n, above in enumerate(root.resolve().parents, start=1)}
    while waiting:
        path = waiting.popleft()
        name = path.relative_to(root).as_posix()
        if path.is_file():
            listing.files[name] = path
        elif path == root or _can_enter(path):
            if (first := seen.setdefault(path.resolve(), name)) != name:
                listing.aliases[name] = first
                continue
            listing.folders[name] = path
            names = sorted({entry.name for entry in path.iterdir()} - left_out(path))
            waiting += (path / entry for entry in names if hidden or not entry.startswith("."))
        if len(listing.files) > MAX_FOLDER_FILES:
            raise ValueError(f"{root} is past the limit of {MAX_FOLDER_FILES:,} files")
    return listing
