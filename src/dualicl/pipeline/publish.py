"""Keeps ``results/`` a readable copy of exactly what the latest run asks for.

Only files that a run published are ever removed; they can all be had from the store.
"""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from dualicl import store
from dualicl.core.errors import DamagedFile
from dualicl.report.layout import PAGE, PROVENANCE, SECTION
from dualicl.results.phrases import some_of
from dualicl.store.atomic import as_json, replacing, write_json, write_text
from dualicl.store.contents import checksum

RESULTS = Path("results")
LEDGER = ".published.json"
NOTICE = RESULTS / "INCOMPLETE.txt"
NOTICE_TEXT = (
    "The latest run has not finished. What is in this folder is current, and the rest is still "
    "to come.\nNothing is lost: run the study again, changed or as it was.\n"
)
PICTURE = re.compile(rb'<img src="([^"]+)"')
#: Programs open these by name, so the name must lead to the current result.
FOR_PROGRAMS = (".parquet", ".json", ".tex")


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
            _move_aside(NOTICE.name)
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


def withdraw_stale(manifest: dict[str, Any], plan: str, command: dict[str, Any]) -> None:
    """Before a run: remove what it will replace, so that a failure leaves nothing outdated."""
    with _lock():
        current = {(copy["to"], copy["from"]) for copy in manifest["copies"]}
        ledger = Ledger.read()
        changing = not current <= {tuple(origin) for origin in ledger.files.values()}
        kept = ledger.kept(manifest)
        for name, origin in list(ledger.files.items()):
            # The report shows every figure, so it is current only when they all are.
            if name not in kept and (tuple(origin) not in current if origin[0] else changing):
                ledger.withdraw(name)
        ledger.latest, ledger.command = plan, command
        chosen = manifest["only"] or ledger.failures
        ledger.failures = {
            name: causes
            for name, causes in ledger.failures.items()
            if name not in chosen and ledger.made_by.get(name) == command["study"]
        }
        ledger.made_by |= dict.fromkeys(manifest["provenance"], command["study"])
        ledger.announce(NOTICE_TEXT) if changing else ledger.write()


def publish(
    manifest: dict[str, Any], plan: str, shortfall: str = ""
) -> tuple[Path, list[str]] | None:
    """The report's path, and notices on users' files; None if a later run has taken over.

    `shortfall` says what is missing, if anything is.
    """
    with _lock():
        ledger, notices = Ledger.read(), list[str]()
        if ledger.latest != plan:
            return None
        placed, page, kept = {}, RESULTS / PAGE, ledger.kept(manifest)
        failed = manifest["page"]["failures"]
        if earlier := sorted(ledger.failures.keys() - {*failed, *manifest["provenance"]}):
            notices.append(f"Still incomplete from an earlier run: {', '.join(earlier)}.")
            shortfall += f"{notices[-1]}\n"
        ledger.failures |= failed
        for name, (origin, content) in _files(manifest, ledger, notices).items():
            place = _place(name, content, ledger, notices)
            placed[place] = origin, content
            page = RESULTS / place if name == PAGE else page
        checksums = {name: zlib.crc32(content) for name, (_, content) in placed.items()}
        # In this order, so that a kill leaves no file of ours that the ledger does not describe.
        for name in ledger.files.keys() - kept:
            if name not in placed or ledger.checksums.get(name) != checksums[name]:
                ledger.withdraw(name)
        ledger.files |= {name: origin for name, (origin, _) in placed.items()}
        ledger.checksums |= checksums
        ledger.write()
        for name, (_, content) in placed.items():
            if not (RESULTS / name).exists():
                (RESULTS / name).parent.mkdir(parents=True, exist_ok=True)
                with replacing(RESULTS / name) as scratch:
                    scratch.write_bytes(content)
        ledger.announce(shortfall)
        return page, notices


def _lock() -> FileLock:
    RESULTS.mkdir(exist_ok=True)
    return FileLock(RESULTS / store.LOCK)


def _files(
    manifest: dict[str, Any], ledger: Ledger, notices: list[str]
) -> dict[str, tuple[list[str], bytes]]:
    """Name -> origin and contents."""
    from dualicl.report.assembly import (
        experiments_of,
        study_files,
    )  # slow, and loading results does without

    files = {name: (origin, content) for name, origin, content in _copies(manifest)}
    kept, page = ledger.kept(manifest), manifest["page"] | {"failures": ledger.failures}
    others = {ledger.files[name][0] for name in kept} & {*experiments_of(page)}
    # Another study may have had an experiment of the same name.
    ours = {n for n in others if ledger.made_by.get(n) == ledger.command["study"]}
    ours = {name for name in ours if ledger.owns(f"{name}/{SECTION}")}
    for names, state in (
        (ours, "Kept from earlier runs, whatever has changed since"),
        (others - ours, "Left in place but not in the report, until this study runs them"),
    ):
        notices += [f"{state}: {some_of(sorted(names))}."] * bool(names)

    def read(name: str) -> bytes | None:
        if name in kept and ledger.files[name][0] in ours and ledger.owns(name):
            return (RESULTS / name).read_bytes()
        return files[name][1] if name in files else None

    whole = study_files(page, read, ours)
    return files | {name: (["", ""], content) for name, content in whole.items()}


def _copies(manifest: dict[str, Any]) -> Iterator[tuple[str, list[str], bytes]]:
    from dualicl.report.assembly import section_of

    for copy in manifest["copies"]:
        folder, origin = Path(copy["from"]), [copy["to"], copy["from"]]
        for file in store.read_json(folder / store.RECORD)["files"]:
            shown = copy["stem"] + Path(file).suffix if "stem" in copy else file
            content = (folder / file).read_bytes()
            if file == SECTION:
                content = as_json(section_of(copy["outline"], json.loads(content))).encode()
            yield f"{copy['to']}/{shown}", origin, content
        if folder.parent.name == "table":
            labels = manifest["provenance"][copy["to"]]
            records = [_record(Path(folder), label) for folder, label in labels.items()]
            yield f"{copy['to']}/{PROVENANCE}", origin, as_json(records).encode()


def _place(name: str, content: bytes, ledger: Ledger, notices: list[str]) -> str:
    """The name under which to publish, such that no file of the user's is lost."""

    def is_free(other: str) -> bool:
        path = RESULTS / other
        same = path.is_file() and path.read_bytes() == content
        return not path.exists() or same or ledger.owns(other)

    path = RESULTS / name
    for folder in Path(name).parents[:-1]:
        if (RESULTS / folder).is_file():
            notices.append(_move_aside(folder.as_posix()))
    if is_free(name):
        return name
    if path.suffix in FOR_PROGRAMS:
        notices.append(_move_aside(name))
        return name
    beside = next(filter(is_free, _variants(name, "dualicl")))
    notices.append(f"{path} is not ours, and was left alone: the new one is {RESULTS / beside}.")
    return beside


def _move_aside(name: str) -> str:
    aside = next(n for n in _variants(name, "found") if not (RESULTS / n).exists())
    (RESULTS / name).rename(RESULTS / aside)
    return f"{RESULTS / name} was not as a run had left it, and is now {RESULTS / aside}."


def _variants(name: str, word: str) -> Iterator[str]:
    path = Path(name)
    for number in count(1):
        yield path.with_stem(f"{path.stem}.{word}{number if number > 1 else ''}").as_posix()


def _without_pictures(path: Path) -> bytes:
    return PICTURE.sub(b"", path.read_bytes())


def _record(folder: Path, label: str) -> dict[str, Any]:
    """A job's record. Its folder may have been deleted to save space."""
    place = {"label": label, "folder": folder.as_posix()}
    try:
        return store.read_json(folder / store.RECORD) | place
    except (OSError, ValueError):
        return place
