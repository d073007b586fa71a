"""Makes what a module draws from the global generators a function of one seed."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """The generators of Python, NumPy and torch. The caller's states come back after."""
    gpus = [device] if device and device.type in ("cuda", "mps") else []
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cpu"):
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002 (a user's code may draw from it)
            (torch.manual_seed if gpus else torch.default_generator.manual_seed)(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
