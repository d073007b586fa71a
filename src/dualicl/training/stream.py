"""A world's sequences as a torch data set, for someone's own training loop."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from dualicl.core.draws import Draws
from dualicl.core.spec import plain
from dualicl.nn.base import as_tensor
from dualicl.training.batches import training_stream
from dualicl.usercode.code import LiveCode, codes_within
from dualicl.worlds.base import World

MAX_WORKERS = 1024


def _rank(otherwise: int) -> int:
    return dist.get_rank() if dist.is_available() and dist.is_initialized() else otherwise


class EndlessBatches(IterableDataset[tuple[Tensor, Tensor]]):
    """No two ranks, workers or passes share a batch. Rank r starts with a study's seed r."""

    def __init__(self, world: World, batch_size: int, length: int, seed: int) -> None:
        self.world, self.sizes, self.seed = world, (batch_size, length), seed
        self.rank = _rank(int(os.environ.get("RANK") or 0))
        with torch.inference_mode(False):
            #: How often the main process and each worker have begun. Workers only copy all else.
            self._passes = torch.zeros(1 + MAX_WORKERS, dtype=torch.int64, device="cpu")
        self._passes.share_memory_()

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        reader = worker.id + 1 if (worker := get_worker_info()) else 0
        apart = (reader, int(self._passes[reader]))
        self._passes[reader] += 1
        seeds = (self.seed, _rank(self.rank), *(apart if any(apart) else ()))
        return (self._batch(Draws(*training_stream(seeds, step))) for step in count())

    def _batch(self, draws: Draws) -> tuple[Tensor, Tensor]:
        x, y, _ = self.world.sample(draws, *self.sizes)
        return as_tensor(x, torch.device("cpu")), as_tensor(y, torch.device("cpu"))

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is spawned cannot unpickle a user's file, and so imports it again."""
        if any(not isinstance(code, LiveCode) for code in codes_within(self.world)):
            return vars(self) | {"world": type(self.world).model_validate(plain(self.world))}
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._passes.share_memory_()  # a copy is not shared
