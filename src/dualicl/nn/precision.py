"""Where a network may compute with fewer digits than float32 has, and where it may not."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn


def is_recurrent(network: nn.Module) -> bool:
    """cuDNN runs these layers in float16 under any autocast, where small gradients round to 0."""
    return any(isinstance(layer, nn.RNNBase) for layer in network.modules())


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cpu":
        return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "sve_bf16")))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def autocast(device: torch.device, bfloat16: bool) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, bfloat16)


def in_float32(states: Tensor) -> torch.autocast:
    """bfloat16 keeps three digits, too few for a head that is to match Bayes."""
    return torch.autocast(states.device.type, enabled=False)


@contextmanager
def full_float32(device: torch.device, cudnn: bool = True) -> Iterator[None]:
    with without_tf32(cudnn), autocast(device, bfloat16=False):
        yield


@contextmanager
def without_tf32(cudnn: bool = True) -> Iterator[None]:
    """TF32 keeps three digits. The caller's settings come back after."""
    backends: Any = torch.backends
    with ExitStack() as stack:

        def override(owner: Any, name: str, value: object) -> None:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        # Not `allow_tf32` or `cudnn.flags`, which raise once anyone has used these newer switches.
        for operations in (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul):
            if operations.fp32_precision == "tf32":
                override(operations, "fp32_precision", "ieee")
        if not cudnn:
            override(backends.cudnn, "enabled", False)
        yield
