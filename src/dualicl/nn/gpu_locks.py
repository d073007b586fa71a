"""The lock files by which jobs that share a store share its GPUs.

A card has `SLOTS` locks. A small job holds one of them, and any other job all. Only the first in
line may take any, so a large job is not overtaken while a card empties. It takes all that it needs
or none, and a job claims only once, so no two wait for each other.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from dualicl.store.fingerprint import digest
from dualicl.store.locks import lock_at

#: Each small job keeps a core busy, and takes up to 1.5 GB of the card with its CUDA context.
SLOTS = 4
POLL_SECONDS = 0.5


@dataclass
class Claim:
    label: str
    folder: Path
    is_small: bool
    held: ExitStack
    _card: int | None = None

    def card(self, names: Sequence[str]) -> int:
        """The job's card, as an index into `names`. The first call waits for one."""
        if self._card is None:
            self._card = self._wait(names)
        return self._card

    def _wait(self, names: Sequence[str]) -> int:
        every = range(SLOTS)
        offers = [
            (card, [self.folder / f"gpu-{name}-{slot}" for slot in slots])
            for slots in ([[slot] for slot in every] if self.is_small else [list(every)])
            for card, name in enumerate(names)
        ]
        # Jobs that a scheduler gave other cards stand in another line.
        line = self.folder / f"gpus-{digest(sorted(names))[:16]}"
        is_first, attempts = False, itertools.count()
        with ExitStack() as place:
            while True:
                is_first = is_first or _take([line], place)
                for card, locks in offers if is_first else ():
                    if _take(locks, self.held):
                        return card
                if next(attempts) == 1:  # jobs that start together meet in line for a moment
                    print(f"waiting for a GPU, as other jobs have all: {self.label}", flush=True)
                time.sleep(POLL_SECONDS)


#: None outside a job: a notebook lives for days, and must not keep a study waiting.
CLAIM: ContextVar[Claim | None] = ContextVar("CLAIM", default=None)


@contextmanager
def as_job(label: str, lock_folder: Path, is_small: bool = False) -> Iterator[None]:
    """All models within it share one GPU, which is held from its first use to the end."""
    with ExitStack() as held:
        held.callback(CLAIM.reset, CLAIM.set(Claim(label, lock_folder, is_small, held)))
        yield


def _take(locks: Sequence[Path], held: ExitStack) -> bool:
    """All of them, or none."""
    with ExitStack() as taken:
        try:
            for path in locks:
                taken.enter_context(lock_at(path).acquire(blocking=False))
        except Timeout:
            return False
        held.push(taken.pop_all())
    return True
