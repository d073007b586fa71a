"""Makes a run stop when it is told to. By itself, Snakemake waits for its jobs to end."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

#: How long a training may take to save before it is killed.
GRACE_SECONDS = 10.0
POLL_SECONDS = 0.3


def end_quietly_on_interrupt(message: str = "") -> None:
    """Ctrl-C needs no traceback, and no cleaning up: every write to the store is atomic."""

    def end(*_: object) -> None:
        print(message, file=sys.stderr, flush=True)
        os._exit(128 + signal.SIGINT)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, end if message else signal.SIG_DFL)


@contextmanager
def ended_by_sigterm() -> Iterator[None]:
    """For a time in which Snakemake would only take note of it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def pass_on_stop_signals() -> list[str]:
    """From now on SIGTERM and Ctrl-C stop this process's jobs too. The list gets their names."""
    caught: list[str] = []
    if threading.current_thread() is not threading.main_thread():
        return caught
    # Snakemake cancels its cluster jobs on KeyboardInterrupt.
    earlier: dict[int, Any] = {signal.SIGTERM: signal.getsignal(signal.SIGTERM)}
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        earlier[signal.SIGINT] = signal.default_int_handler

    def stop(number: int, frame: FrameType | None) -> None:
        if not caught:
            threading.Thread(target=_stop_jobs).start()
        caught.append(signal.Signals(number).name)
        if callable(earlier[number]):
            earlier[number](number, frame)

    for number in earlier:
        signal.signal(number, stop)
    return caught


def _stop_jobs() -> None:
    import psutil

    told: set[psutil.Process] = set()
    deadline = time.monotonic() + GRACE_SECONDS
    while True:
        time.sleep(POLL_SECONDS)  # first, since a signal from the terminal has reached them too
        found = []
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if "dualicl.job" in child.cmdline():
                    found += [child, *child.children(recursive=True)]
        alive, late = False, time.monotonic() > deadline
        for process in dict.fromkeys([*found, *told]):
            with suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive = True
                    if late or process not in told:
                        process.kill() if late else process.terminate()
                    told.add(process)
        if late or not alive:
            return
