"""Why a job will run: how it differs from its namesake in the last run that finished."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dualicl import store
from dualicl.core.spec import keyed
from dualicl.pipeline import failures, history
from dualicl.plan.job import Job
from dualicl.results.selection import show
from dualicl.store.locks import is_locked
from dualicl.training.layout import RESUME_STATE
from dualicl.usercode.code import codes_within
from dualicl.usercode.reads import changed_reads

MAX_LISTED = 3
MAX_VALUE_LENGTH = 40
_ABSENT: Any = object()


class Baseline:
    """The study's last finished run at this scale or, failing that, the store's last."""

    def __init__(self, origin: history.Origin | None) -> None:
        entries = sorted(history.entries(), key=lambda entry: entry.origin != origin)
        finished = ((entry, entry.last_finished()) for entry in entries)
        entry, plan = next((pair for pair in finished if pair[1]), (None, None))
        self.origin = entry.origin if entry else None
        folders = history.plan_folders(plan) if plan else {}
        self.folders = {
            (folder.parent.name, label or _description(folder).get("label", "")): folder
            for folder, label in folders.items()
        }

    def reason(self, job: Job) -> str:
        cause = failures.cause(job.folder)
        return self._difference(job) + (f"; its last attempt failed: {cause}" if cause else "")

    def _difference(self, job: Job) -> str:
        if is_locked(job.folder / store.LOCK):
            return "another process is running it now"
        if (job.folder / store.RECORD).exists():
            return "one of its files was deleted or damaged"
        if (job.folder / RESUME_STATE).exists():
            return "it was interrupted, and resumes"
        earlier = self.folders.get((job.stage, job.label))
        if earlier == job.folder:
            return "it was deleted from the store"
        before = _description(earlier) if earlier else {}
        if not before:
            return "new"
        read = changed_reads(earlier.name, codes_within(job.params)) if earlier else []
        return "; ".join(read[:MAX_LISTED]) or difference(job, before)


def difference(job: Job, before: dict[str, Any]) -> str:
    """How `job` differs from the one with the description `before`."""
    causes = list(dict.fromkeys(_causes(job, before)))
    more = f"; and {len(causes) - MAX_LISTED} more" if len(causes) > MAX_LISTED else ""
    return "; ".join(causes[:MAX_LISTED]) + more or "its parameters changed"


def _description(folder: Path) -> dict[str, Any]:
    return history.read_if_whole(folder / store.DESCRIPTION)


def _causes(job: Job, before: dict[str, Any]) -> Iterator[str]:
    now = job.description()
    changed_inputs = set(now["inputs"].values()) ^ set(before["inputs"].values())
    # The parameters of a table repeat what its inputs say.
    if not (changed_inputs and job.stage == "table"):
        yield from _differences("", before["params"], keyed(job.params), now["params"])
    for module, digest in job.code.items():
        if before["code"].get(module, digest) != digest:
            yield f"the code of {module} changed"
    if stages := sorted({name.partition("/")[0] for name in changed_inputs}):
        yield f"its input from {' and '.join(stages)} changed"


def _differences(path: str, old: Any, counted: Any, new: Any) -> Iterator[str]:
    """`counted` is the part of `new` that counts."""
    if isinstance(new, dict) and isinstance(old, dict):
        if old.get("kind") != new.get("kind"):
            yield f"{path}: {old.get('kind')} → {new.get('kind')}"
        elif {"location", "contents"} <= new.keys() and old.get("contents") != new["contents"]:
            imports = ", or a file that it imports," if "folders" in new else ""
            yield f"{Path(new['location']).name}{imports} changed"
        else:
            for key in [*counted, *sorted(old.keys() - new.keys())]:
                parts = (part.get(key, _ABSENT) for part in (old, counted, new))
                yield from _differences(f"{path}.{key}".lstrip("."), *parts)
    elif old == new:
        return
    elif isinstance(new, list) and isinstance(old, list) and len(old) == len(new):
        for position, parts_at in enumerate(zip(old, counted, new, strict=True), start=1):
            yield from _differences(f"{path}[{position}]", *parts_at)
    elif old is _ABSENT or new is _ABSENT:
        yield f"{path} was {'added' if old is _ABSENT else 'removed'}"
    else:
        texts = [_show(old), _show(new)]
        short = max(map(len, texts)) <= MAX_VALUE_LENGTH
        yield f"{path}: {texts[0]} → {texts[1]}" if short else f"{path} changed"


def _show(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, dict):
        return str(value.get("kind") or json.dumps(value))
    return f"{value:.10g}" if isinstance(value, float) else show(value)
