"""The record of which files in ``results/`` are ours, so that no file of the user's is lost."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import DamagedFile
from dualicl.store.atomic import write_json, write_text
from dualicl.store.contents import checksum

RESULTS = Path("results")
LEDGER = ".published.json"
NOTICE = RESULTS / "INCOMPLETE.txt"
NOTICE_TEXT = (
    "The latest run has not finished. What is in this folder is current, and the rest is still "
    "to come.\nNothing is lost: run the study again, changed or as it was.\n"
)
PICTURE = re.compile(rb'<img src="([^"]+)"')


@dataclass
class Ledger:
    #: Published file -> its experiment, and the job's folder that it was made from.
    files: dict[str, list[str]] = field(default_factory=dict)
    checksums: dict[str, int] = field(default_factory=dict)
    #: The plan of the run that started last, which alone may publish.
    latest: str = ""
    #: What that run was asked, for `dualicl bundle`.
    command: dict[str, Any] = field(default_factory=dict)
    #: Experiment -> the file of the study that last ran it, and why it failed then.
    made_by: dict[str, str] = field(default_factory=dict)
    failures: dict[str, list[str]] = field(default_factory=dict)
    #: The checksum of `NOTICE`, as a run last wrote it.
    notice: int = zlib.crc32(NOTICE_TEXT.encode())

    @classmethod
    def read(cls, results: Path = RESULTS) -> "Ledger":
        try:
            found = store.read_json(results / LEDGER)
            return cls(**{key: found[key] for key in asdict(cls()) if key in found})
        except (OSError, ValueError, KeyError):
            return cls()

    def write(self, results: Path = RESULTS) -> None:
        write_json(results / LEDGER, {"format": "published/1", **asdict(self)})

    def owns(self, name: str) -> bool:
        """Whether the file is as a run left it."""
        path = RESULTS / name
        if name not in self.files or ".." in path.parts or path.is_absolute() or not path.is_file():
            return False
        if name in self.checksums:
            return checksum(path) == self.checksums[name]
        # Release 0.1 kept no checksums, so the file is compared with what it was copied from.
        sources = list(Path(self.files[name][1]).glob(f"[!.]*{path.suffix}"))
        if path.suffix == ".json" or not sources:
            return True
        return _without_pictures(path) in map(_without_pictures, sources)

    def announce(self, text: str) -> None:
        """Put `text` in `NOTICE`, or take that away if there is none."""
        if NOTICE.exists() and checksum(NOTICE) != self.notice:
            move_aside(NOTICE.name)
        NOTICE.unlink(missing_ok=True)
        self.notice = zlib.crc32(text.encode())
        self.write()
        if text:
            write_text(NOTICE, text)

    def withdraw(self, name: str) -> None:
        if self.owns(name):
            (RESULTS / name).unlink()
            with suppress(OSError):  # the folder stays while anything else is in it
                for folder in Path(name).parents[:-1]:
                    (RESULTS / folder).rmdir()
        del self.files[name]
        self.checksums.pop(name, None)

    def kept(self, manifest: dict[str, Any]) -> set[str]:
        """The files of the experiments that a run with `only` leaves alone."""
        chosen = manifest["only"]
        return {name for name, (of, _) in self.files.items() if chosen and of not in ("", *chosen)}


def check_published(path: Path) -> None:
    """Refuse a file of some ``results/`` folder that is no longer as it was published."""
    path = path.resolve()
    for results in path.parents[:2]:
        expected = Ledger.read(results).checksums.get(path.relative_to(results).as_posix())
        if expected not in (None, checksum(path)):
            raise DamagedFile(path, "run the study again")


def move_aside(name: str) -> str:
    aside = next(n for n in variants(name, "found") if not (RESULTS / n).exists())
    (RESULTS / name).rename(RESULTS / aside)
    return f"{RESULTS / name} was not as a run had left it, and is now {RESULTS / aside}."


def variants(name: str, word: str) -> Iterator[str]:
    path = Path(name)
    for number in count(1):
        yield path.with_stem(f"{path.stem}.{word}{number if number > 1 else ''}").as_posix()


def _without_pictures(path: Path) -> bytes:
    return PICTURE.sub(b"", path.read_bytes())
