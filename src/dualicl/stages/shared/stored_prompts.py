"""The prompts that a data job stored, as the stages after it read them."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from dualicl import store
from dualicl.core.blocks import Block, Summaries
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.exact import Indices
from dualicl.core.sufficient import Statistics
from dualicl.stages.base import restore
from dualicl.store import prompt_store


def stored_blocks(folder: Path) -> Iterator[Block]:
    """Stored statistics are rounded. Where exact ones are asked for, the block is drawn again."""
    for prompts, clean in prompt_store.read_blocks(folder):
        if isinstance(prompts, Summaries):
            redrawn = cache(partial(_redraw, folder, prompts))
            entries = [
                entry._replace(exact=partial(_exact, redrawn, index))
                for index, entry in enumerate(prompts.entries)
            ]
            prompts = Summaries(prompts.ks, entries, prompts.first)
        yield Block(prompts, clean)


def stored_stream(folder: Path) -> str:
    """The name of the prompts' random numbers."""
    return store.read_json(folder / store.RECORD)["stream"]


def _redraw(folder: Path, stored: Summaries) -> Summaries:
    params, last = store.read_json(folder / store.DESCRIPTION)["params"], stored.query(-1)
    draws = Draws(params["seed"], Stream.PROMPTS, stored.first)
    source = restore("prompts", params["prompts"])
    redrawn = source.sample_statistics(draws, last.shape[1], stored.first).prompts
    if not np.array_equal(redrawn.query(-1), last):
        raise JobError(f"this NumPy draws other prompts than those in {folder}; delete that folder")
    return redrawn


def _exact(redrawn: Callable[[], Summaries], index: int, prompts: Indices) -> Statistics:
    return redrawn().entries[index].exact(prompts)
