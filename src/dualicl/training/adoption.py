"""Takes over a training that other code made, if today's code would have made the same."""

import math
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from operator import eq
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock

from dualicl import store
from dualicl.core.errors import Interrupted, JobError
from dualicl.core.loader import load
from dualicl.core.spec import specs_within
from dualicl.nn.weights import load_tensors
from dualicl.store.atomic import replacing, write_json
from dualicl.store.contents import is_intact
from dualicl.store.formats import check_format
from dualicl.training.layout import BEHAVIOUR, RESUME_STATE, TIME_SPENT, branch_paths, weights_path
from dualicl.training.long_run import read_checkpoint
from dualicl.training.rehearsal import (
    Rehearsal,
    Rehearser,
    Trace,
    Weights,
    in_double,
    opening_steps,
    saved_weights,
    schedule_digest,
    visited_steps,
)
from dualicl.training.released import is_release, released_plan
from dualicl.training.trainer import checksum, under
from dualicl.usercode.code import UserCode

FORMAT = "behaviour/1"
EXACT_DEVICES = ("cpu",)
#: A GPU does not repeat itself. There a difference may be this many times that between two
#: rehearsals, up to a limit.
NOISE_MARGIN, MAX_NOISE = 4, 1e-3


class Doubt(Exception):
    """Why a stored training is not adopted."""


class Behaviour(NamedTuple):
    schedule: str
    visits: tuple[int, ...]
    #: They change the order of sums, and so the last bits.
    threads: int
    trace: Trace


def prepare(rehearser: Rehearser, folder: Path, forerunners: Iterable[Path]) -> dict[str, Any]:
    """Adopt the first of `forerunners` that passes, write `BEHAVIOUR`, and return what it holds.

    After an adoption `folder` holds the other's checkpoint, so training resumes from its end.
    """
    with suppress(OSError, ValueError):
        if read_checkpoint(folder, rehearser.recipe):
            return store.read_json(folder / BEHAVIOUR)
    for name in (RESUME_STATE, TIME_SPENT):
        (folder / name).unlink(missing_ok=True)
    judge, doubts = _Judge(rehearser), {}
    try:
        own = judge.own_behaviour()
    except Interrupted:
        raise
    except JobError:  # skipping steps can diverge; if the real run does too, it says so
        write_json(folder / BEHAVIOUR, {"format": FORMAT})
        return {}
    written: dict[str, Any] = {"format": FORMAT, **own._asdict(), "trace": own.trace._asdict()}
    for other in (other for other in forerunners if other.name != folder.name):
        try:
            with FileLock(other / store.LOCK, blocking=False):
                adopted = {"from": f"train/{other.name}", **judge.examine(other, own)}
                write_json(folder / BEHAVIOUR, written | {"adopted": adopted})
                # The checkpoint comes last: without it, a kill leaves a folder that starts anew.
                kept = [*other.glob("step-*.safetensors"), *branch_paths(other)]
                for path in [*kept, other / RESUME_STATE]:
                    _share(path, folder / path.name)
            return written | {"adopted": adopted}
        except Interrupted:
            raise
        except (Doubt, OSError, ValueError, KeyError, RuntimeError) as doubt:
            doubts[f"train/{other.name}"] = str(doubt)
    write_json(folder / BEHAVIOUR, written | {"not_adopted": doubts})
    return written | {"not_adopted": doubts}


class _Judge:
    def __init__(self, rehearser: Rehearser) -> None:
        self.rehearser, self.recipe = rehearser, rehearser.recipe
        self.rehearsals: dict[tuple[Any, ...], Rehearsal] = {}

    def rehearsal(self, visits: tuple[int, ...]) -> Rehearsal:
        key = (visits, torch.get_num_threads())
        if key not in self.rehearsals:
            self.rehearsals[key] = self.rehearser.rehearse(visits)
        return self.rehearsals[key]

    def own_behaviour(self) -> Behaviour:
        schedule = schedule_digest(self.rehearser.plan_at, self.recipe.steps)
        visits = visited_steps(self.recipe)
        return Behaviour(schedule, visits, torch.get_num_threads(), self.rehearsal(visits).trace)

    def examine(self, other: Path, own: Behaviour) -> dict[str, Any]:
        """The evidence for adopting `other`; or Doubt."""
        record = store.read_json(other / store.RECORD) if (other / store.RECORD).exists() else {}
        if record and not is_intact(other):
            raise Doubt("one of its files is missing or damaged")
        try:
            theirs = self._behaviour_of(other, record.get("threads", own.threads))
            if theirs.schedule != own.schedule:
                raise Doubt("its schedule of rate, batch or curriculum differs")
            evidence = self._replay(other, theirs, finished=bool(record))
            evidence += self._redraw(other)
        finally:
            torch.set_num_threads(own.threads)
        original = {key: record.get(key) for key in ("started", "seconds", "cpu_seconds", "device")}
        trained = record.get("adopted", {}).get("trained", original)
        return {"evidence": evidence, "trained": trained}

    def _behaviour_of(self, other: Path, threads: int) -> Behaviour:
        """It also switches to that training's number of threads."""
        if (other / BEHAVIOUR).exists():
            stored = store.read_json(other / BEHAVIOUR)
            check_format(stored.get("format"), FORMAT, other / BEHAVIOUR)
            if "trace" not in stored:
                raise Doubt("it has no record of its behaviour")
            torch.set_num_threads(stored["threads"])
            visits, trace = tuple(stored["visits"]), Trace(**stored["trace"])
            return Behaviour(stored["schedule"], visits, stored["threads"], trace)
        if not is_release(store.read_json(other / store.DESCRIPTION)["code"]):
            raise Doubt("it has no record of its behaviour")
        torch.set_num_threads(threads)
        plan_at = partial(released_plan, self.recipe, self.rehearser.world.signature.d)
        visits = visited_steps(self.recipe)
        trace = self.rehearser.trace_of({step: plan_at(step) for step in visits})
        return Behaviour(schedule_digest(plan_at, self.recipe.steps), visits, threads, trace)

    def _replay(self, other: Path, theirs: Behaviour, finished: bool) -> list[str]:
        recipe, opening, ours = (
            self.recipe,
            opening_steps(self.recipe),
            self.rehearsal(theirs.visits),
        )
        state = load_tensors(other / RESUME_STATE)
        losses = state["losses"].tolist()
        if len(losses) < opening:
            raise Doubt("it had hardly begun")
        if unknown := sorted(ours.saved - state.keys() - {"data"}) + ours.unsaved:
            raise Doubt(f"today's code keeps track of '{unknown[0]}', which its checkpoint lacks")
        allowed = 0.0
        if self.rehearser.device.type not in EXACT_DEVICES:
            again = self.rehearser.rehearse(theirs.visits)
            noise = max(_gap(*pair) for pair in zip(_parts(ours), _parts(again), strict=True))
            allowed = min(NOISE_MARGIN * noise, MAX_NOISE)

        def require(found: Any, stored: Any, doubt: str) -> None:
            if not _gap(found, stored) <= allowed:
                raise Doubt(doubt)

        early = f"its first {opening} steps differ from a replay"
        require(ours.trace.losses[:opening], losses[:opening], early)
        require(ours.opening, saved_weights(other, recipe, opening), early)
        for found, stored in zip(ours.trace, theirs.trace, strict=True):
            require(found, stored, "a run that skips through the later steps differs")
        trainer, snapshots = self.rehearser.trainer(), []

        def stand_still(step: int, weights: Weights) -> float:
            """A step at rate 0 moves nothing, unless a new constraint acts on these weights."""
            trainer.network.load_state_dict(weights)
            loss = float(trainer.take(trainer.plan_at(step)._replace(rate=0.0)))
            if _gap(
                after := dict(trainer.network.named_parameters()), {k: weights[k] for k in after}
            ):
                raise Doubt(f"today's code would not allow its weights at step {step:,}")
            return loss

        for step in (step for step in recipe.saved_steps() if step < len(losses)):
            loss = stand_still(step, saved_weights(other, recipe, step))
            require([loss], [losses[step]], f"the loss of its snapshot at step {step:,} differs")
            snapshots.append(step)
        stand_still(len(losses) - 1, under("network/", state))
        if finished and _gap(load_tensors(weights_path(other)), under("network/", state)):
            raise Doubt("its model differs from its last checkpoint")
        how = f"to within {allowed:.1g}" if allowed else "bit for bit"
        return [
            f"a replay of the first {opening} steps gives its weights and losses {how}",
            f"rate, batch and curriculum agree at all {recipe.steps:,} steps",
            f"a run through {len(theirs.visits)} of the steps, the last included, agrees",
            *(
                f"its {len(snapshots)} snapshots, up to step {last:,}, give their logged losses"
                for last in snapshots[-1:]
            ),
        ]

    def _redraw(self, other: Path) -> list[str]:
        """A user's sampler of another text may differ in rare draws, so all are compared."""
        theirs = load("worlds", store.read_json(other / store.DESCRIPTION)["params"]["world"])
        texts = (
            [code.contents for code in specs_within(world) if isinstance(code, UserCode)]
            for world in (theirs, self.rehearser.world)
        )
        if eq(*texts):
            return []
        trainer, stored = self.rehearser.trainer(), load_tensors(other / RESUME_STATE).get("data")
        if stored is None:
            raise Doubt("its world's code differs, and it has no record of its data")
        for step, expected in enumerate(stored.tolist()):
            if checksum(trainer.batches.planned(trainer.plan_at(step))) != expected:
                raise Doubt(f"its world drew other data at step {step + 1:,}")
        return [f"the world's code differs, but draws the same data at all {len(stored):,} steps"]


def _parts(rehearsal: Rehearsal) -> tuple[Any, ...]:
    return (*rehearsal.trace, rehearsal.opening)


def _gap(found: Any, stored: Any) -> float:
    """The relative distance between two lists of numbers, or two sets of named ones."""
    if isinstance(found, Mapping):
        if found.keys() != stored.keys():
            return math.inf
        found, stored = ([side[key] for key in sorted(side)] for side in (found, stored))
    distance = size = 0.0
    for pair in zip(found, stored, strict=True):
        a, b = (in_double(part).detach() for part in pair)
        if a.shape != b.shape:
            return math.inf
        distance, size = distance + float((a - b).abs().sum()), size + float(b.abs().sum())
    return distance / size if size else distance


def _share(source: Path, target: Path) -> None:
    """Files are replaced and never edited, so two folders can hold the same one."""
    with replacing(target) as scratch:
        try:
            os.link(source, scratch)
        except OSError:  # a file system without hard links
            shutil.copyfile(source, scratch)
