"""Packs what a user's code was seen to read, and says what else a rerun needs."""

import os
from collections.abc import Iterable
from pathlib import Path

from dualicl.bundle.places import TAKEN, Places, settled
from dualicl.bundle.privacy import is_private
from dualicl.bundle.sources import copy_file
from dualicl.plan.job import Job
from dualicl.store.atomic import write_json
from dualicl.usercode.code import codes_within
from dualicl.usercode.reads import CARRIED, Read, Trace, anchors_of, shifted, traces


def copy_reads(jobs: Iterable[Job], places: Places, folder: Path) -> list[str]:
    """It returns a sentence on what is packed, and on each thing that is not."""
    found = {job: _placed_reads(job, places) for job in jobs if job.runs_users_code}
    packed = set[Path]()
    for read, path, place in (entry for reads in found.values() for entry in reads):
        if read.kind != "file" or not path.is_file():
            continue
        if place is None:
            places.outside.add(path.parent if len(path.parts) > 3 else path)
        elif not (places.is_data_set(path) or is_private(place) or (folder / place).exists()):
            copy_file(path, folder / place)
            packed.add(place)
    names = ", ".join(map(str, sorted(packed)[:10])) + (", and more" if len(packed) > 10 else "")
    lines = [f"Packed too, as your code reads them: {names}."] if packed else []
    for job, reads in found.items():
        own = list(traces(job.key))
        variables = {name: state for trace in own for name, state in trace.variables.items()}
        needs = [f"the variable {name}" for name, state in variables.items() if state]
        needs += (_named(*entry) for entry in reads if _is_missing(entry[0], entry[2], folder))
        lines += (f"A rerun needs {need}, which your code read. It is left out." for need in needs)
        if job.stage == "train":
            # A variable's digest could give its value away, so such a model is trained again.
            portable = [r._replace(path=at) for r, _, at in reads if at and r.state != "folder"]
            is_whole = not needs and not any(trace.unseen for trace in own)
            trace = Trace(reads=portable, variables=variables) if is_whole else Trace(void=True)
            _carry(job.key, trace, folder)
            lines += [] if is_whole else [f"A rerun trains {job.label} again."]
    return list(dict.fromkeys(lines))


def _placed_reads(job: Job, places: Places) -> list[tuple[Read, Path, Path | None]]:
    """Each with its path, and the place in the bundle where the code will find it, if any."""
    codes, found = codes_within(job.params), []
    homes = [(home, places.of(home)) for home in (Path(code.location) for code in codes)]
    for trace in traces(job.key):
        for read in trace.reads:
            path = Path(os.path.abspath(trace.places(read, anchors_of(codes))[0]))  # noqa: PTH100 (keeps links)
            if read.path.is_absolute():
                place = path.relative_to(places.home) if path.is_relative_to(places.home) else None
                place = place or places.of(settled(path))
                is_found = place and any(
                    new and os.path.relpath(path, old) == os.path.relpath(place, new)
                    for old, new in homes
                )
            else:
                place, is_found = read.path, True
            is_free = place and set(place.parts[:1]).isdisjoint(("..", *TAKEN))
            found.append((read, path, place if is_found and is_free else None))
    return found


def _is_missing(read: Read, place: Path | None, folder: Path) -> bool:
    if read.kind == "cache" or read.state == "folder":  # the code makes these itself
        return False
    return (read.state_at(folder / place) if place else None) != read.state


def _named(read: Read, path: Path, place: Path | None) -> str:
    """Without the folders above it, if it lies outside the study."""
    if place:
        return str(place / read.pattern)
    return f"{Path(path.name, read.pattern)}, from outside the bundle's folder"


def _carry(key: str, trace: Trace, folder: Path) -> None:
    """With a void trace for each key that planning passes on its way to this one."""
    write_json(folder / CARRIED / key / "trace.json", trace.model_dump(mode="json"))
    while any(traces(key := shifted(key, -1))):
        write_json(folder / CARRIED / key / "trace.json", Trace(void=True).model_dump(mode="json"))
