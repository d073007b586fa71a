"""What is left of a GPU's memory, and going on with smaller batches when it runs out."""

import gc
from collections.abc import Callable
from typing import TypeVar

import torch

Result = TypeVar("Result")
#: cuBLAS, cuDNN and mps raise a plain RuntimeError, and the compiler wraps what it meets.
_SYMPTOMS = ("out of memory", "_STATUS_ALLOC_FAILED")


def free_bytes(device: torch.device) -> int:
    """Including what torch holds for reuse, which the driver counts as taken."""
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(s in str(error) for s in _SYMPTOMS)


def halved(size: int) -> int:
    return (size + 1) // 2


def halving(work: Callable[[int], Result], size: int) -> tuple[Result, int]:
    """``work(size)`` and that size, which is halved for as long as memory runs out."""
    while True:
        try:
            return work(size), size
        except RuntimeError as error:
            if size == 1 or not is_out_of_memory(error):
                raise
        # Only here has the traceback let go of the failed attempt's tensors.
        gc.collect()
        torch.cuda.empty_cache()
        size = halved(size)
