"""What our own networks share: how examples become features, and outputs become answers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.base import Network, root_mean_square


def _one_hot(values: Tensor, classes: int) -> Tensor:
    # F.one_hot checks its input's range, which makes a GPU wait for the host.
    return (values[..., None] == torch.arange(classes, device=values.device)).float()


class BuiltIn(Network):
    input_scale: Tensor
    #: Has the `blocks`.
    backbone: Any
    #: Whether it measures inputs and labels in the units of its training data.
    rescales = False

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.register_buffer("input_scale", torch.ones(()))
        self.register_buffer("label_scale", torch.ones(()))

    def calibrate(self, draw: Callable[[], tuple[Tensor, ...]]) -> None:
        if self.rescales:
            x, y, *_ = draw()
            self.input_scale.copy_(root_mean_square(x))
            self.label_scale.copy_(root_mean_square(y))

    def hidden_layers(self) -> nn.Sequential:
        return self.backbone.blocks

    def features(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        _, input_classes, label_classes = self.shape.signature
        x = _one_hot(x, input_classes).flatten(-2) if input_classes else x / self.input_scale
        return x, _one_hot(y, label_classes) if label_classes else y[..., None] / self.label_scale

    def answers(self, outputs: Tensor) -> Tensor:
        return self.head.outputs(outputs, self.label_scale)
