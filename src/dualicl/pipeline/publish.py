"""Keeps ``results/`` a readable copy of exactly what the latest run asks for."""

import json
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.errors import JobError
from dualicl.pipeline import history
from dualicl.pipeline.ledger import RESULTS, Ledger, set_aside
from dualicl.report.layout import NOTICE, PROVENANCE, SECTION, section_of
from dualicl.store.atomic import as_json
from dualicl.store.fingerprint import digest

UNFINISHED = (
    "The latest run has not finished. What is in this folder is current, and the rest is still "
    "to come.\nNothing is lost: run the study again, changed or as it was.\n"
)
#: The origin of the files that cover an unfinished study. No run finds them current.
PROVISIONAL = ["", "", ""]


class Superseded(JobError):
    """A later run asks for other results."""


def withdraw_stale(manifest: dict[str, Any], plan: str, redone: Set[str]) -> None:
    """Before a run: take out all that is out of date, so that no failure can leave it there.

    `redone` has the folders of the jobs that are forced to run again.
    """
    with Ledger.locked() as ledger:
        study, chosen = manifest["command"]["study"], manifest["chosen"]
        ledger.made_by |= dict.fromkeys(chosen, study)
        # A run with `only` has no say over another study's experiments.
        foreign = {n for n, by in ledger.made_by.items() if manifest["only"] and by != study}
        ledger.wanted = {name: ledger.wanted.get(name, []) for name in foreign} | manifest["keys"]
        ledger.latest, ledger.command = plan, manifest["command"]
        current = {plan, *(key for keys in manifest["keys"].values() for key in keys)}
        current |= set(map(_provenance_key, manifest["provenance"].values()))
        if redone:
            current -= {plan, *(c["key"] for c in manifest["copies"] if c["from"] in redone)}
        for name, (experiment, _, key) in list(ledger.files.items()):
            if experiment not in foreign and key not in current:
                ledger.withdraw(name)
        for name in chosen:
            if (RESULTS / name).is_file():  # where Snakemake is about to make a folder
                set_aside(name)
        ledger.put({} if ledger.names(plan) else {NOTICE: UNFINISHED.encode()}, PROVISIONAL)


def publish(copy: Mapping[str, Any]) -> None:
    """Copy one job's files to an experiment's folder."""
    folder, files = Path(copy["from"]), {}
    for file in store.read_json(folder / store.RECORD)["files"]:
        shown = copy["stem"] + Path(file).suffix if "stem" in copy else file
        content = (folder / file).read_bytes()
        if file == SECTION:
            content = as_json(section_of(copy["outline"], json.loads(content))).encode()
        files[f"{copy['to']}/{shown}"] = content
    with Ledger.locked() as ledger:
        if copy["key"] in ledger.wanted.get(copy["to"], ()):
            ledger.put(files, [copy["to"], copy["from"], copy["key"]])
        elif not all(map(ledger.owns, files)):  # or else Snakemake finds the outputs it expects
            raise Superseded(f"a later run has taken over {RESULTS / copy['to']}")


def finished(ledger: Ledger) -> set[str]:
    """The experiments whose files have all been published."""
    published = {origin[2] for origin in ledger.files.values()}
    return {name for name, keys in ledger.wanted.items() if published >= set(keys)}


def publish_report(failures: Mapping[str, Sequence[str]] | None = None) -> None:
    """Write the files that cover the whole study, from the experiments' that are there."""
    from dualicl.report.assembly import study_files  # slow, and no other batch needs it

    with Ledger.locked() as ledger:
        manifest = store.read_json(history.plan_path(ledger.latest))
        failures, done = manifest["page"]["failures"] | dict(failures or {}), finished(ledger)
        failures = {name: causes for name, causes in failures.items() if name not in done}
        missing = [name for name in manifest["chosen"] if name not in done]
        for name, labels in manifest["provenance"].items():
            key = _provenance_key(labels)
            is_due = name in manifest["chosen"] or not ledger.has(key)
            if is_due and ledger.names(manifest["keys"][name][0]):
                records = [_record(at, label, manifest["reused"]) for at, label in labels.items()]
                origin = [name, "", key if name in done else ""]
                ledger.put({f"{name}/{PROVENANCE}": as_json(records).encode()}, origin)

        def read(name: str) -> bytes | None:
            is_ours = ledger.owns(name) and ledger.files[name][0] in manifest["keys"]
            return (RESULTS / name).read_bytes() if is_ours else None

        running = [name for name in missing if name not in failures]
        files = study_files(manifest["page"] | {"failures": failures, "running": running}, read)
        if failures or missing:
            lines = shortfall(failures, len(manifest["keys"]))
            files[NOTICE] = ("".join(f"{line}\n" for line in lines) or UNFINISHED).encode()
        elif NOTICE in ledger.files:
            ledger.withdraw(NOTICE)
        ledger.put(files, PROVISIONAL if missing else ["", "", ledger.latest])


def has_report(ledger: Ledger, manifest: dict[str, Any]) -> bool:
    keys = [_provenance_key(manifest["provenance"][name]) for name in manifest["chosen"]]
    return all(map(ledger.has, [ledger.latest, *keys]))


def shortfall(failures: Mapping[str, Sequence[str]], total: int) -> list[str]:
    if not failures:
        return []
    heading = f"{len(failures)} of {total} experiments failed: {', '.join(failures)}"
    details = dict.fromkeys(f"  {line}" for lines in failures.values() for line in lines)
    return [heading, *details, "Finished work is kept, and the same command does the rest."]


def _provenance_key(labels: Mapping[str, str]) -> str:
    return digest(labels)[:20]


def _record(folder: str, label: str, reused: Sequence[str]) -> dict[str, Any]:
    """A job's record. Its folder may have been deleted to save space."""
    record = history.read_if_whole(Path(folder, store.RECORD)) | {"label": label, "folder": folder}
    return record | {"reused": True} if folder in reused else record
