"""Changes how a model's linear layers are computed on a CPU."""

from functools import partial
from typing import Any

import torch
from torch import Tensor


def prepare(network: Any) -> None:
    """Float32 goes through oneDNN, which was twice as fast as torch's default on EPYC and Xeon.

    The last layer is always in float32: in bfloat16, logits of the usual size come in steps of
    1/8, and labels would often tie.
    """
    head = network.get_output_embeddings()
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and (layer is head or network.dtype == torch.float32):
            bias = None if layer.bias is None else layer.bias.float()
            forward = partial(_in_float32, weight=layer.weight.float(), bias=bias)
            layer.forward = forward  # type: ignore[method-assign]


def _in_float32(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    has_kernel = hasattr(torch.ops.mkldnn, "_linear_pointwise") and states.numel()
    if has_kernel and not torch.is_grad_enabled():  # it has no gradient
        return torch.ops.mkldnn._linear_pointwise(states.float(), weight, bias, "none", [], "")
    return torch.nn.functional.linear(states.float(), weight, bias)
