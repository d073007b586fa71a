"""All that training and evaluation know about a network."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from dualicl.core.records import Array
from dualicl.nn.architecture import Architecture
from dualicl.nn.heads import head_of
from dualicl.usercode.code import UserCode

Positions = slice | list[int]
EVERY_K = slice(None)


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """From the CPU. A plain copy to a GPU would first wait for all the work that is queued."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def as_tensor(array: Array, device: torch.device) -> Tensor:
    """Real numbers become float32; class indices stay integers."""
    dtype = np.float32 if array.dtype.kind == "f" else np.int64
    return to_device(torch.from_numpy(np.array(array, dtype=dtype, order="C")), device)


def root_mean_square(values: Tensor) -> Tensor:
    """The unit of `values`: 1 for class indices, and for zeros."""
    if not values.is_floating_point():
        return torch.ones((), device=values.device)
    size = values.square().mean().sqrt()
    return torch.where(size > 0, size, 1.0)


class Network(nn.Module):
    #: The size of the labels, by which the gradients of a loss are made independent of its units.
    label_scale: Tensor
    #: The user's module in it, and the seed that it was built from. `build_network` sets them.
    code: UserCode | None = None
    seed = 0

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.head = head_of(shape)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        """The head's outputs at `ks`. Those at k may use ``x[:, :k + 1]`` and ``y[:, :k]``."""
        raise NotImplementedError

    def drafts(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> list[Tensor]:
        """Any outputs of earlier layers that the loss also scores, and then those of `forward`."""
        return [self(x, y, ks)]

    def running(self) -> AbstractContextManager[None]:
        """Wraps any call, so that a user's module finds its imports and fails with one message."""
        return self.code.running() if self.code else nullcontext()

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        """A user's module may make or grow a buffer, such as a mask, only once it is called."""
        for path, owner in self.named_modules() if self.code else ():
            for name, now in list(owner._buffers.items()):
                stored = state_dict.get(f"{path}.{name}")
                if stored is not None and (
                    now is None or is_lazy(now) or now.shape != stored.shape
                ):
                    setattr(owner, name, stored.to(self.label_scale.device, copy=True))
        return super().load_state_dict(state_dict, strict, assign)

    def calibrate(self, draw: Callable[[], tuple[Tensor, ...]]) -> None:
        """Before training, it may `draw` inputs and labels to take their units from."""

    def hidden_layers(self) -> nn.Sequential:
        """Each takes token states, first among its arguments, and gives them. Probes read them."""
        raise NotImplementedError

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that an optimiser such as Muon may treat as matrices."""
        return [weights for weights in self.hidden_layers().parameters() if weights.ndim == 2]
