"""Makes a job's key follow what a user's code was seen to read, as a compiler's dependency file.

Each attempt at a job leaves a `Trace` in ``store/reads/<key>/``. A job whose traces no longer hold
moves on to the next key, so a key always stands for the same inputs, and tells nothing of them.
"""

import glob
import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from dualicl import store
from dualicl.core.spec import keyed
from dualicl.store.fingerprint import digest
from dualicl.usercode.code import UserCode
from dualicl.usercode.files import OUTPUTS, content_digest, is_by_product

READS = store.STORE / "reads"
#: Where a bundle carries the traces of its trainings.
CARRIED = Path("results", "weights", READS.name)
#: When this run began. It is in the environment so that jobs which plan again inherit it.
RUN_STARTED = "DUALICL_RUN_STARTED"


class Read(NamedTuple):
    #: A `cache` is a file that the code makes if it is absent, so deleting it changes nothing.
    kind: Literal["file", "cache", "exists", "glob"]
    #: Relative if the code gave it so.
    path: Path
    pattern: str = ""
    #: A digest, or None if there was nothing.
    state: str | None = None

    def state_at(self, path: Path) -> str | None:
        try:
            if not path.exists():
                return None
            if self.kind == "glob":
                return digest(matches(path, self.pattern))
            if self.kind == "exists" or not path.is_file():
                return "folder" if path.is_dir() else "file"
            return content_digest(path)
        except (OSError, ValueError):
            return "unreadable"


class Trace(BaseModel):
    format: Literal["reads/1"] = "reads/1"
    reads: list[Read] = []
    #: Name -> `variable_digest`.
    variables: dict[str, str | None] = {}
    #: Why the code may have read more. If there is a reason, the trace holds for one run only.
    unseen: list[str] = []
    started: float = 0
    #: See `anchors_of`.
    anchors: dict[str, Path] = {}
    #: It never holds: it is damaged, or a bundle's stand-in for one that was left behind.
    void: bool = False

    def places(self, read: Read, anchors: dict[str, Path]) -> list[Path]:
        """Where the code would look now, the likeliest first.

        An absolute path may be written out, or built from the working directory or ``__file__``.
        """
        if not read.path.is_absolute():
            return [read.path]
        moves = [(old, anchors[name]) for name, old in self.anchors.items() if name in anchors]
        moves.sort(key=lambda move: (read.path.is_relative_to(move[0]), move[0]), reverse=True)
        moved = [
            Path(os.path.normpath(new / os.path.relpath(read.path, old))) for old, new in moves
        ]
        if moves and read.path.is_relative_to(moves[0][0]):
            return [moved[0], *filter(os.path.exists, [*moved[1:], read.path])]
        return [*filter(os.path.exists, [*moved, read.path])] or [read.path]

    def changes(self, anchors: dict[str, Path]) -> Iterator[str]:
        if self.void:
            yield "what it read is no longer known"
        for read in self.reads:
            allowed = {read.state, None} if read.kind == "cache" else {read.state}
            for path in dict.fromkeys(self.places(read, anchors)):
                if read.state_at(path) not in allowed:
                    yield f"{os.path.relpath(path / read.pattern)} changed"
        for name, state in self.variables.items():
            if variable_digest(os.environ.get(name)) != state:
                yield f"the variable {name} changed"


def matches(folder: Path, pattern: str) -> list[str]:
    """Without our own output and the by-products of tools, which come and go."""
    found = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
    ours = tuple(f"{Path(name).absolute()}/" for name in OUTPUTS)
    if f"{folder.absolute()}/".startswith(ours):  # it asked for these
        ours = ()
    return sorted(
        name
        for name in found
        if not any(map(is_by_product, Path(name).parts))
        and not f"{os.path.normpath(folder.absolute() / name)}/".startswith(ours)
    )


def variable_digest(value: str | None) -> str | None:
    return None if value is None else hashlib.sha256(os.fsencode(value)).hexdigest()


def anchors_of(codes: Iterable[UserCode]) -> dict[str, Path]:
    """The working directory and each code's folder, by names that stay when they move."""
    return {"": Path.cwd()} | {_name(code): Path(code.location).parent for code in codes}


def begin_run() -> None:
    """Call it before planning a run. Without it, planning gives the keys of the latest run."""
    os.environ[RUN_STARTED] = repr(time.time())


def followed(key: str, codes: Iterable[UserCode] = ()) -> str:
    """The key under which the job with this planned `key` is stored."""
    codes = list(codes)
    if any(code.declared for code in codes):  # their traces leave out what could not be seen
        key = digest([key, sorted(_name(c) for c in codes if c.declared)])[: len(key)]
    # A result that has lost its traces may have been made from anything.
    while changed_reads(key, codes) or (not _trace_files(key) and _is_finished(key)):
        key = shifted(key, 1)
    return key


def changed_reads(key: str, codes: Iterable[UserCode] = (), folder: Path = READS) -> list[str]:
    """Why what is stored under `key` is out of date; nothing if it is not."""
    anchors, reasons = anchors_of(codes), list[str]()
    for trace in traces(key, folder):
        reasons += trace.changes(anchors)
        if not trace.unseen:
            continue
        if started := os.environ.get(RUN_STARTED):
            reasons += trace.unseen if trace.started < float(started) else ()
        elif _trace_files(shifted(key, 1), folder):
            reasons += trace.unseen
    return list(dict.fromkeys(reasons))


def traces(key: str, folder: Path = READS) -> Iterator[Trace]:
    for file in _trace_files(key, folder):
        try:
            yield Trace.model_validate(store.read_json(file))
        except (OSError, ValueError):
            yield Trace(void=True)


def inherit(job: Path, others: Iterable[Path]) -> None:
    """A job that goes on from the checkpoints of others depends on what they read."""
    folder = job.parent.parent / READS.name
    for file in (file for other in others for file in _trace_files(other.name, folder)):
        (folder / job.name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / job.name / file.name)


def shifted(key: str, steps: int) -> str:
    return f"{(int(key, 16) + steps) % 16 ** len(key):0{len(key)}x}"


def _name(code: UserCode) -> str:
    return digest(keyed(code))[:12]


def _trace_files(key: str, folder: Path = READS) -> list[Path]:
    return sorted([*(folder / key).glob("*.json"), *(CARRIED / key).glob("*.json")])


def _is_finished(key: str) -> bool:
    return any(store.STORE.glob(f"*/{key}/{store.RECORD}"))
