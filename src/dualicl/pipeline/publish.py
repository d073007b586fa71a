"""Keeps ``results/`` a readable copy of exactly what the current study asks for.

Only files that an earlier run published are ever removed; they can all be had from the store.
"""

import re
import sys
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from filelock import FileLock

from dualicl import store
from dualicl.store.atomic import replacing, write_json, write_text

RESULTS = Path("results")
PAGE = "report.html"
#: Published file -> what it was made from.
LEDGER = RESULTS / ".published.json"
NOTICE = RESULTS / "INCOMPLETE.txt"
NOTICE_TEXT = (
    "The latest run has not finished. Results that it would change were taken out of this "
    "folder.\nNothing is lost: run the study again, changed or as it was.\n"
)


def withdraw_stale(manifest: dict[str, Any]) -> None:
    """Before a run: remove what it will replace, so that a failure leaves nothing outdated."""
    with _lock():
        current = {(copy["to"], copy["from"]) for copy in manifest["copies"]}
        ledger = read_ledger()
        kept = {name: origin for name, origin in ledger.items() if tuple(origin) in current}
        if {tuple(origin) for origin in kept.values()} != current:
            # The report shows every figure, so it is current only when they all are.
            kept = {name: origin for name, origin in kept.items() if origin[0]}
            write_text(NOTICE, NOTICE_TEXT)
        _keep_only(kept, ledger)


def publish(manifest: dict[str, Any]) -> None:
    with _lock():
        sources, published = {}, {}
        for copy in manifest["copies"]:
            folder = Path(copy["from"])
            for file in store.read_json(folder / store.RECORD)["files"]:
                shown = copy["stem"] + Path(file).suffix if "stem" in copy else file
                name = Path(copy["to"], shown).as_posix()
                sources[name], published[name] = folder / file, [copy["to"], copy["from"]]
            if copy["to"]:
                published.setdefault(f"{copy['to']}/provenance.json", [copy["to"], copy["from"]])
        _keep_only(published, read_ledger())
        for name, source in sources.items():
            content = _with_pictures(source, sources) if name == PAGE else source.read_bytes()
            _write(RESULTS / name, content)
        for experiment, labels in manifest["provenance"].items():
            records = [_record(Path(folder), label) for folder, label in labels.items()]
            write_json(RESULTS / experiment / "provenance.json", records)
        NOTICE.unlink(missing_ok=True)


def _lock() -> FileLock:
    RESULTS.mkdir(exist_ok=True)
    return FileLock(RESULTS / store.LOCK)


def read_ledger() -> dict[str, list[str]]:
    try:
        return store.read_json(LEDGER)["files"]
    except (OSError, ValueError, KeyError):
        return {}


def _keep_only(kept: dict[str, list[str]], ledger: dict[str, list[str]]) -> None:
    for name in ledger.keys() - kept.keys():
        path = RESULTS / name
        if ".." in path.parts or path.is_absolute():
            continue
        path.unlink(missing_ok=True)
        with suppress(OSError):  # the folder stays while anything else is in it
            path.parent.rmdir()
    if kept != ledger:
        write_json(LEDGER, {"format": "published/1", "files": kept})


def _with_pictures(page: Path, sources: dict[str, Path]) -> bytes:
    """The page with its figures inside. Done here, so that a new drawing reruns no other job."""

    def inline(link: re.Match[bytes]) -> bytes:
        picture = sources[unquote(link[1].decode())].read_bytes()
        return b'<img src="data:image/png;base64,' + b64encode(picture) + b'"'

    return re.sub(rb'<img src="([^"]+)"', inline, page.read_bytes())


def _write(target: Path, content: bytes) -> None:
    if target.is_file() and target.read_bytes() == content:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as scratch:
        scratch.write_bytes(content)


def _record(folder: Path, label: str) -> dict[str, Any]:
    """A job's record. Its folder may have been deleted to save space."""
    place = {"label": label, "folder": folder.as_posix()}
    return (
        store.read_json(folder / store.RECORD) | place
        if (folder / store.RECORD).exists()
        else place
    )


if __name__ == "__main__":
    publish(store.read_json(Path(sys.argv[1])))
