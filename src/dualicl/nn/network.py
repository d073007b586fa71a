"""Our own networks: each recipe's tokens and read-out around the shared backbone."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.backbone import GPT2_INITIAL_SD, Backbone, linear
from dualicl.nn.base import EVERY_K, Network, Positions
from dualicl.nn.encoders import ResNet
from dualicl.nn.recurrent import RecurrentBackbone
from dualicl.worlds.base import DELIMITER

#: von Oswald et al.'s, for each weight of the linear layer, times its number of inputs.
LINEAR_INITIAL_VARIANCE = 0.002


def _one_hot(values: Tensor, classes: int) -> Tensor:
    # F.one_hot checks its input's range, which makes a GPU wait for the host.
    return (values[..., None] == torch.arange(classes, device=values.device)).float()


class _BuiltIn(Network):
    input_scale: Tensor
    backbone: Backbone | RecurrentBackbone

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        d, input_classes, label_classes = shape.signature
        self.input_size, self.label_size = d * (input_classes or 1), label_classes or 1
        self.register_buffer("input_scale", torch.ones(()))
        self.register_buffer("label_scale", torch.ones(()))

    def hidden_layers(self) -> nn.Sequential:
        return self.backbone.blocks

    def features(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        _, input_classes, label_classes = self.shape.signature
        x = _one_hot(x, input_classes).flatten(-2) if input_classes else x / self.input_scale
        return x, _one_hot(y, label_classes) if label_classes else y[..., None] / self.label_scale

    def answers(self, outputs: Tensor) -> Tensor:
        return outputs if self.shape.signature.label_classes else outputs[..., 0] * self.label_scale


def _backbone(shape: Architecture) -> Backbone | RecurrentBackbone:
    return Backbone(shape) if shape.backbone == "transformer" else RecurrentBackbone(shape)


def _in_float32(states: Tensor) -> torch.autocast:
    """bfloat16 keeps three digits, too few for a head that is to match Bayes."""
    return torch.autocast("cpu" if states.is_meta else states.device.type, enabled=False)


class PaperNetwork(_BuiltIn):
    """The paper's layout: x and y take turns, and y is padded with zeros to the size of x."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.backbone = _backbone(shape)
        self.read_in = nn.Linear(max(self.input_size, self.label_size), shape.width)
        self.read_out = nn.Linear(shape.width, self.label_size)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        size = self.read_in.in_features
        padded = [F.pad(part, (0, size - part.shape[-1])) for part in self.features(x, y)]
        states = self.backbone(self.read_in(torch.stack(padded, dim=2).flatten(1, 2)))
        with _in_float32(states):
            return self.answers(self.read_out(states[:, ::2][:, ks].float()))


class FastNetwork(_BuiltIn):
    """One token per example, holding its input and the previous example; and a gated head."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.backbone = _backbone(shape)
        size = 2 * self.input_size + self.label_size
        self.read_in = linear(shape, size, shape.width)
        # A large offset keeps the first normalisation close to linear in the inputs.
        self.offset = nn.Parameter(0.8 * torch.randn(shape.width))
        self.head_gate = linear(shape, size, shape.width)
        self.read_out = linear(shape, shape.width, self.label_size, residual=True)

    def calibrate(self, draw: Callable[[], tuple[Tensor, ...]]) -> None:
        x, y, *_ = draw()
        for scale, values in ((self.input_scale, x), (self.label_scale, y)):
            if values.is_floating_point():
                size = values.square().mean().sqrt()
                scale.copy_(torch.where(size > 0, size, 1.0))

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        x, y = self.features(x, y)
        previous = F.pad(torch.cat([x, y], dim=-1)[:, :-1], (0, 0, 1, 0))
        tokens = torch.cat([x, previous], dim=-1)
        states = self.backbone(self.read_in(tokens) + self.offset)
        with _in_float32(states):
            gated = states[:, ks].float() * self.head_gate(tokens[:, ks])
            return self.answers(self.read_out(gated))


class EncodingNetwork(_BuiltIn):
    """Chan et al.'s layout: items and labels take turns, and each has an embedding of its own."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.backbone = _backbone(shape)
        kind = ResNet if shape.encoder == "resnet" else nn.Linear
        self.read_item = kind(self.input_size, shape.width)
        self.read_label = nn.Embedding(self.label_size, shape.width)
        self.read_out = nn.Linear(shape.width, self.label_size)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        tokens = torch.stack([self.read_item(x).float(), self.read_label(y)], dim=2)
        states = self.backbone(tokens.flatten(1, 2)[:, :-1])
        with _in_float32(states):
            return self.read_out(states[:, ::2][:, ks].float())


class TextNetwork(_BuiltIn):
    """A language model. Examples that have inputs are written out with delimiters between them."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        self.backbone = _backbone(shape)
        self.read_in = nn.Embedding(self.label_size + 1, shape.width)  # the last starts a text
        if shape.backbone == "transformer" and shape.style == "paper":
            nn.init.normal_(self.read_in.weight, std=GPT2_INITIAL_SD)
        self.read_out = linear(shape, shape.width, self.label_size)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        inputs, examples = x.shape[-1], torch.cat([x, y[..., None]], dim=-1)
        ending = int(inputs > 0)
        text = F.pad(examples, (0, ending), value=DELIMITER).flatten(1)
        shifted = F.pad(text[:, : -1 - ending], (1, 0), value=self.label_size)
        states = self.backbone(self.read_in(shifted))
        with _in_float32(states):
            return self.read_out(states[:, inputs :: inputs + 1 + ending][:, ks].float())


class LinearAttentionNetwork(_BuiltIn):
    """One head of attention without softmax, on tokens (x, y), as in von Oswald et al. (2023).

    The query is (x, 0) and is no key. The layer adds the mean over the k examples to it, and the
    prediction is minus its new last entry.
    """

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        size = self.input_size + 1
        sd = (LINEAR_INITIAL_VARIANCE / size) ** 0.5
        self.query, self.key, self.value, self.output = (
            nn.Parameter(sd * torch.randn(size, size)) for _ in range(4)
        )

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        index = torch.arange(x.shape[1], device=x.device)
        means = (index < index[ks, None]) / index[ks, None].clamp(min=1)
        examples, queries = torch.cat([x, y[..., None]], dim=-1), F.pad(x[:, ks], (0, 1))
        with _in_float32(x):
            scores = (queries @ self.query.T @ self.key) @ examples.mT
            written = examples @ (self.output[-1] @ self.value)
            return -(means * scores * written[:, None]).sum(dim=-1)


def build_network(shape: Architecture) -> Network:
    if shape.backbone == "linear_attention":
        return LinearAttentionNetwork(shape)
    if shape.reads_text:
        return TextNetwork(shape)
    if shape.encoder:
        return EncodingNetwork(shape)
    return PaperNetwork(shape) if shape.style == "paper" else FastNetwork(shape)
