"""A user's file as a parameter: a job's key follows its contents, and not where it lies."""

import hashlib
import os
import time
from collections import deque
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from dualicl import store
from dualicl.core.context import Context
from dualicl.core.spec import Spec, Unkeyed, suggest
from dualicl.store.fingerprint import digest

#: On the coarsest file systems, two writes this close may leave the same stamp.
CLOCK_TICK_NS = 2 * 10**9
MAX_FOLDER_FILES = 10_000
#: What tools and editors keep beside a user's files, and rewrite at will.
BY_PRODUCTS = (
    *("__pycache__", ".git", ".hg", ".svn", ".jj", ".snakemake", ".ipynb_checkpoints"),
    *(".idea", ".vscode", ".DS_Store", ".lock", ".locks", ".nfs*", ".*.partial"),
    *(".*.sw?", ".#*", ".~lock.*"),
)
#: A folder that holds one of these is a cache or a Python environment.
TAGS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")
OUTPUTS = (store.STORE.name, "results", "_work")


def locate(given: object, context: Context | None) -> Path:
    """The existing file or folder that a study names, relative to the study file."""
    if not isinstance(given, str | Path) or not str(given).strip():
        raise ValueError(f"expected the path of a file, got {given!r}")
    folder = context.folder if context else Path()
    try:
        # The second spelling is that of a study written on Windows.
        for spelling in (str(given), str(given).replace("\\", "/")):
            path = (folder / Path(spelling).expanduser()).absolute()
            if path.exists():
                return path
        others = [other.name for other in path.parent.glob(f"*{path.suffix}")]
    except (OSError, RuntimeError) as error:
        raise ValueError(f"cannot look for {given}: {error}") from None
    hint = suggest(path.name, others)
    raise ValueError(f"there is no file {path}" + f"; {hint}" * hint.startswith("did"))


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


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int
    #: Of the last write, rename or change of `modified`.
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def content_digest(path: Path, hidden: bool = True) -> str:
    """Of a file's bytes, or of all the files in a folder with their names."""
    try:
        if path.is_dir():
            listing = list_folder(path, hidden)
            files = {name: content_digest(file) for name, file in listing.files.items()}
            return digest(files | listing.aliases)
        if not path.is_file():
            raise ValueError(f"{path} is missing, or is not a regular file")
        stamp = Stamp.of(path.stat())
        settled = time.time_ns() - stamp.changed > CLOCK_TICK_NS
        return _file_digest(path, stamp) if settled else _file_digest.__wrapped__(path, stamp)
    except OSError as error:
        raise ValueError(f"cannot read {error.filename or path}: {error.strerror}") from None


@cache
def _file_digest(path: Path, stamp: Stamp) -> str:
    """`stamp` tells the cache of a change; a sweep asks for the same file at every point."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class UserFile(Spec):
    location: Annotated[str, Unkeyed]
    contents: str
    #: Whether a folder's hidden entries count.
    hidden: Annotated[bool, Unkeyed] = True

    def check_unchanged(self) -> None:
        if content_digest(Path(self.location), self.hidden) != self.contents:
            raise ValueError(
                f"{self.location} changed after this job was planned; run the study again"
            )


def user_file(given: Any, context: Context | None, hidden: bool = True) -> UserFile:
    if isinstance(given, UserFile) or (isinstance(given, dict) and context is None):
        return UserFile.model_validate(given)  # as a job's description stores it
    path = locate(given, context)
    return UserFile(location=str(path), contents=content_digest(path, hidden), hidden=hidden)


AnyFile = Annotated[
    UserFile,
    BeforeValidator(lambda given, info: user_file(given, info.context), json_schema_input_type=str),
]
