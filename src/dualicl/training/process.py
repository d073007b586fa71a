"""Gives a training in someone's own process the settings that it has in a job, for its duration."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch


@contextmanager
def as_in_a_job(most_threads: int) -> Iterator[int]:
    """It yields the threads to use, whose number affects rounding."""
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, threads := torch.get_num_threads())
        stack.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device, enabled=False))
        yield min(threads, most_threads)
