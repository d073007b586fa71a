"""Carries a trainer to its last step through kills: checkpoints, snapshots and the loss log."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from dualicl import store
from dualicl.core.errors import Interrupted, JobError
from dualicl.core.spec import keyed
from dualicl.core.stopwatch import Stopwatch
from dualicl.nn.weights import load_described, save_network, save_tensors
from dualicl.store import tables
from dualicl.store.atomic import write_json
from dualicl.store.formats import check_format
from dualicl.training.continuation import Shortcuts
from dualicl.training.layout import RESUME_STATE, TIME_SPENT, branch_path, weights_path
from dualicl.training.recipe import Pretraining, Training
from dualicl.training.trainer import Trainer

RESUME_FORMAT = "resume/1"
#: Checkpoints come every few seconds, but never take more than 1% of the time.
MIN_CHECKPOINT_SECONDS = 5.0
SAVES_PER_INTERVAL = 100
PROGRESS_SECONDS = 20.0
LOSS_LOG_ROWS = 1000


def pretrain(
    model: Pretraining,
    device: torch.device,
    folder: Path,
    label: str,
    stopwatch: Stopwatch,
    shortcuts: Shortcuts,
    init: Path | None = None,
) -> tuple[Trainer, int]:
    """`train` a new trainer. A training's key covers this module and all that it imports."""
    torch.set_flush_denormal(True)  # they slow a processor down several times
    trainer = Trainer(model.world, model.recipe, model.seeds, device, init)
    about = keyed({"recipe": model.recipe, "world": model.world, "seeds": model.seeds})
    about |= {"generation": trainer.generation} if init else {}
    return trainer, train(trainer, folder, about, label, stopwatch, shortcuts)


def train(
    trainer: Trainer,
    folder: Path,
    about: dict[str, Any],
    label: str,
    stopwatch: Stopwatch | None = None,
    shortcuts: Shortcuts | None = None,
) -> int:
    """Train to the end, from the last checkpoint if there is one, and return that step."""
    recipe = trainer.recipe
    snapshots, branches = recipe.saved_steps(), recipe.branch_steps()
    resumed_from, stopwatch = _resume(trainer, folder, label), stopwatch or Stopwatch()
    if resumed_from:
        with suppress(OSError, ValueError, KeyError):
            stopwatch.add(store.read_json(folder / TIME_SPENT))
    shortcuts = shortcuts or Shortcuts({})
    shortcuts.lay_out(trainer, folder, about)
    started = time.monotonic()
    next_checkpoint = started + (recipe.checkpoint_seconds or MIN_CHECKPOINT_SECONDS)
    next_report = started + PROGRESS_SECONDS
    with _catching_signals() as signals:
        while trainer.step < recipe.steps:
            if not shortcuts.jump(trainer):
                trainer.advance()
            now, last = time.monotonic(), trainer.step == recipe.steps
            due = bool(signals) or last or now >= next_checkpoint
            if due or trainer.step in (*snapshots, *branches) or now >= next_report:
                _check_finite(trainer, folder)
            if trainer.step in snapshots:
                path = weights_path(folder, trainer.step)
                save_network(path, trainer.network, about | {"step": trainer.step})
            if trainer.step in branches:
                _save_state(trainer, branch_path(folder, trainer.step))
            if due:
                seconds = _checkpoint(trainer, folder, stopwatch)
                wait = max(MIN_CHECKPOINT_SECONDS, SAVES_PER_INTERVAL * seconds)
                next_checkpoint = time.monotonic() + (recipe.checkpoint_seconds or wait)
                if signals and not last:
                    raise Interrupted(
                        f"{signals[0]} at step {trainer.step}; saved, so the same command resumes"
                    )
            if now >= next_report:
                _report(trainer, label, now - started, resumed_from + shortcuts.steps_skipped)
                next_report = now + max(PROGRESS_SECONDS, (now - started) / 10)
        save_network(weights_path(folder), trainer.network, about | {"step": trainer.step})
        _write_loss_log(trainer, folder)
    return resumed_from


def _read_checkpoint(folder: Path, recipe: Training) -> dict[str, Tensor] | None:
    """The state to resume from; ValueError if it, or a snapshot before it, is damaged."""
    path = folder / RESUME_STATE
    if not path.exists():
        return None
    about, state = load_described(path)
    check_format(about.get("format"), RESUME_FORMAT, path)
    for step in recipe.saved_steps():
        if step <= len(state["losses"]):
            load_described(weights_path(folder, step))
    return state


def _resume(trainer: Trainer, folder: Path, label: str) -> int:
    try:
        state = _read_checkpoint(folder, trainer.recipe)
    except ValueError as error:
        print(f"train    {label}: starting again, as a saved file is damaged: {error}", flush=True)
        return 0
    if state:
        trainer.restore(state)
    if 0 < trainer.step < trainer.recipe.steps:
        print(f"train    {label}: resuming from step {trainer.step}", flush=True)
    return trainer.step


def _save_state(trainer: Trainer, path: Path) -> None:
    save_tensors(path, trainer.state(), {"format": RESUME_FORMAT})


def _checkpoint(trainer: Trainer, folder: Path, stopwatch: Stopwatch) -> float:
    """Save all that resuming needs, and return the seconds that it took."""
    started = time.monotonic()
    _save_state(trainer, folder / RESUME_STATE)
    write_json(folder / TIME_SPENT, stopwatch.read())
    _write_loss_log(trainer, folder)
    return time.monotonic() - started


def _check_finite(trainer: Trainer, folder: Path) -> None:
    step = trainer.first_bad_step()
    if step is not None:
        has_checkpoint = (folder / RESUME_STATE).exists()
        kept = f" The last good checkpoint is kept in {folder}." if has_checkpoint else ""
        raise JobError(
            f"the loss became NaN or infinite at step {step}; try a smaller lr than "
            f"{trainer.recipe.lr:g}.{kept}"
        )


def _write_loss_log(trainer: Trainer, folder: Path) -> None:
    """Each row is the mean loss over the steps since the row before."""
    losses = trainer.losses[: trainer.step].cpu().numpy().astype(np.float64)
    span = -(-trainer.recipe.steps // LOSS_LOG_ROWS)
    starts = np.arange(0, len(losses), span)
    ends = np.minimum(starts + span, len(losses))
    means = np.add.reduceat(losses, starts) / (ends - starts)
    rows = [{"step": s, "loss": m} for s, m in zip(ends.tolist(), means.tolist(), strict=True)]
    tables.write(folder, "loss", rows)


def _report(trainer: Trainer, label: str, seconds: float, resumed_from: int) -> None:
    """A whole line at a time, since several jobs share the terminal."""
    meter = tqdm.format_meter(
        trainer.step,
        trainer.recipe.steps,
        seconds,
        initial=resumed_from,
        bar_format="{percentage:6.0f} %  {desc}, {remaining} left",
        prefix=label,
    )
    print(f"train    {meter}", flush=True)


@contextmanager
def _catching_signals() -> Iterator[list[str]]:
    """Collect the names of stop signals, so that the loop can save before it ends."""
    caught: list[str] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda n, _: caught.append(signal.Signals(n).name))
        for number in (signal.SIGTERM, signal.SIGINT)
        if in_main_thread
    }
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
