"""List the stored jobs that no study uses; with --delete, remove them.

Kept are: what results/ was made from; the latest run, at each scale, of every study that has used
this store, and what its file asks for now; checkpoints that those name, and trainings that they
may reuse; and whatever is running.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from dualicl import store
from dualicl.cli.shared.study import add_directory
from dualicl.core.context import SCALES
from dualicl.core.errors import StudyError
from dualicl.core.spec import plain, suggest
from dualicl.pipeline import history, pruning
from dualicl.pipeline.reasons import difference
from dualicl.pipeline.run import Run
from dualicl.plan.job import Job
from dualicl.plan.reuse import continuable, made_by_other_code


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--delete", action="store_true", help="remove what is listed")
    parser.add_argument(
        "--forget",
        action="append",
        default=[],
        metavar="STUDY",
        help=f"do not keep this study's jobs, or those of a scale ({', '.join(SCALES)})",
    )
    add_directory(parser)


def main(arguments: Namespace) -> None:
    if not (arguments.directory / store.STORE).is_dir():
        raise ValueError(f"there is no store in {arguments.directory.absolute()}")
    typed = {name: Path(name).resolve() for name in arguments.forget}
    with chdir(arguments.directory), history.store_lock():
        entries = history.entries()
        forgotten = {entry.origin for name in typed for entry in _named(name, typed[name], entries)}
        kept = [entry for entry in entries if entry.origin not in forgotten]
        jobs = [job for entry in kept for job in _asked_for(entry.origin)]
        folders = pruning.unused(kept, _used_by(jobs))
        if arguments.delete:
            for entry in entries:
                if entry.origin in forgotten:
                    entry.file.unlink()
        _go_through(folders, jobs, arguments.delete)
        if arguments.delete:
            pruning.remove_old_plans(kept)


def _named(name: str, path: Path, entries: list[history.Entry]) -> list[history.Entry]:
    found = [e for e in entries if name in e.origin[:2] or history.home() / e.origin.study == path]
    if not found:
        known = {part for entry in entries for part in entry.origin[:2]}
        hint = f"; {suggest(name, known)}" if known else ""
        raise ValueError(f"--forget: no study '{name}' has used this store{hint}")
    return found


def _asked_for(origin: history.Origin) -> list[Job]:
    """The jobs that the study would have if it ran now; it may have been edited since."""
    file, jobs, note = history.home() / origin.study, [], ""
    try:
        jobs = list(Run(file, {"scale": origin.scale}, []).pipeline.jobs.values())
    except StudyError:
        note = f" (its last run only: the file is {'not valid' if file.exists() else 'gone'})"
    place = "" if origin.folder == "." else f", run in {origin.folder}"
    print(f"Keeping {origin.study} at scale {origin.scale}{place}{note}")
    return jobs


def _used_by(jobs: list[Job]) -> Iterator[Path]:
    yield from made_by_other_code(jobs).values()
    for reusable in continuable(jobs).values():
        yield from reusable
    for job in jobs:
        yield job.folder
        yield from pruning.folders_named(plain(job.params))


def _described(folder: Path, namesakes: dict[tuple[str, str], Job]) -> str:
    """A label alone does not tell one run's job from another's."""
    if not (before := history.read_if_whole(folder / store.DESCRIPTION)):
        return ""
    seed, now = before["params"].get("seed"), namesakes.get((before["stage"], before["label"]))
    text = before["label"] if seed is None else f"{before['label']}, of a study with seed {seed}"
    return f"{text}  (since then, {difference(now, before)})" if now else text


def _go_through(folders: list[Path], kept: list[Job], delete: bool) -> None:
    count = total = 0
    namesakes = {(job.stage, job.label): job for job in reversed(kept)}
    for folder in folders:
        size, text = pruning.size(folder), _described(folder, namesakes)
        if not delete or pruning.remove(folder):
            count, total = count + 1, total + size
            print(f"{size / 1e6:9.1f} MB  {folder}  {text}")
    amount = f"{count} job{'s' * (count != 1)}, {total / 1e6:,.1f} MB"
    if not count:
        print("Nothing to remove.")
    else:
        print(f"Removed {amount}." if delete else f"Would remove {amount}: add --delete to do so.")
