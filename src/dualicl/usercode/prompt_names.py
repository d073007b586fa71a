"""Names exported prompts after their numbers, so that predictions fit those prompts or none."""

import numpy as np

from dualicl.core.blocks import Sequences


def prompt_names(prompts: Sequences) -> list[str]:
    """Such as ``p3f09c1d27ab84e65``: text, which no spreadsheet rounds."""
    count = len(prompts.x)
    # The last label is never shown. Single precision hides the last bits, where machines differ.
    shown = np.concatenate([prompts.x.reshape(count, -1), prompts.y[:, :-1]], axis=1)
    words = (shown.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    words |= np.arange(1, shown.shape[1] + 1, dtype=np.uint64) << np.uint64(32)
    # SplitMix64's finaliser, on each number together with its position.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return [f"p{word:016x}" for word in words.sum(axis=1).tolist()]
