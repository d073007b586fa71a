"""Keeps ``results/`` a readable copy of exactly what the latest run asks for.

Only files that a run published are ever removed; they can all be had from the store.
"""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from dualicl import store
from dualicl.pipeline.ledger import NOTICE_TEXT, RESULTS, Ledger, move_aside, variants
from dualicl.report.layout import PAGE, PROVENANCE, SECTION
from dualicl.results.phrases import some_of
from dualicl.store.atomic import as_json, replacing

#: Programs open these by name, so the name must lead to the current result.
FOR_PROGRAMS = (".parquet", ".json", ".tex")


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
            notices.append(move_aside(folder.as_posix()))
    if is_free(name):
        return name
    if path.suffix in FOR_PROGRAMS:
        notices.append(move_aside(name))
        return name
    beside = next(filter(is_free, variants(name, "dualicl")))
    notices.append(f"{path} is not ours, and was left alone: the new one is {RESULTS / beside}.")
    return beside


def _record(folder: Path, label: str) -> dict[str, Any]:
    """A job's record. Its folder may have been deleted to save space."""
    place = {"label": label, "folder": folder.as_posix()}
    try:
        return store.read_json(folder / store.RECORD) | place
    except (OSError, ValueError):
        return place
