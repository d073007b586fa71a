"""Our own networks: each recipe's tokens and read-out around the shared backbone."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.backbone import GPT2_INITIAL_SD, backbone_of, linear
from dualicl.nn.base import EVERY_K, Network, Positions
from dualicl.nn.built_in import BuiltIn
from dualicl.nn.encoders import ResNet
from dualicl.nn.fast import FastNetwork
from dualicl.nn.mixers.choice import MakeMixer, mixer_maker
from dualicl.nn.precision import in_float32
from dualicl.nn.users_module import UsersNetwork
from dualicl.usercode.code import UserCode
from dualicl.usercode.seeding import seeded
from dualicl.worlds.base import DELIMITER

#: von Oswald et al.'s, for each weight of the linear layer, times its number of inputs.
LINEAR_INITIAL_VARIANCE = 0.002
#: Of the embeddings of an x and of a y under `gpt2`. An x is as large as its position.
INPUT_SD, LABEL_SD = 0.5, 0.3


class AlternatingNetwork(BuiltIn):
    """x and y take turns as tokens, and each x's last state gives the answer."""

    read_out: nn.Linear

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape)
        self.backbone = backbone_of(shape, mixer)

    def embed(self, x: Tensor, y: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        return self.read(self.backbone(self.embed(x, y))[:, ::2], ks)

    def drafts(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> list[Tensor]:
        if x.is_cpu and self.shape.trains_unfused:
            return [self.read(self.backbone.at_inputs(self.embed(x, y)), ks)]
        return super().drafts(x, y, ks)

    def read(self, states: Tensor, ks: Positions = EVERY_K) -> Tensor:
        """The outputs, from the x tokens' last states."""
        with in_float32(states):
            return self.answers(self.read_out(states[:, ks].float()))


class PaddedNetwork(AlternatingNetwork):
    """One linear map reads x and y, each padded with zeros.

    Under `paper` y takes the place of x's first coordinate, and under `gpt2` it has its own.
    """

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape, mixer)
        self.rescales = shape.style == "gpt2"
        self.label_start = shape.input_size if self.rescales else 0
        size = max(shape.input_size, self.label_start + shape.label_size)
        self.read_in = nn.Linear(size, shape.width)
        self.read_out = nn.Linear(shape.width, shape.output_size)
        if self.rescales:
            inputs, labels = self.read_in.weight.data.split([shape.input_size, shape.label_size], 1)
            inputs.normal_(std=INPUT_SD / shape.signature.d**0.5)
            labels.normal_(std=LABEL_SD)
            for weights in (self.read_in.bias, *self.read_out.parameters()):
                nn.init.zeros_(weights)

    def embed(self, x: Tensor, y: Tensor) -> Tensor:
        size, parts = self.read_in.in_features, self.features(x, y)
        padded = [
            F.pad(part, (start, size - start - part.shape[-1]))
            for part, start in zip(parts, (0, self.label_start), strict=True)
        ]
        return self.read_in(torch.stack(padded, dim=2).flatten(1, 2))


class FastV1Network(BuiltIn):
    """One token per example, holding its input and the previous example; and a gated head."""

    rescales = True

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape)
        self.backbone = backbone_of(shape, mixer)
        size = 2 * shape.input_size + shape.label_size
        self.read_in = linear(shape, size, shape.width)
        # A large offset keeps the first normalisation close to linear in the inputs.
        self.offset = nn.Parameter(0.8 * torch.randn(shape.width))
        self.head_gate = linear(shape, size, shape.width)
        self.read_out = linear(shape, shape.width, shape.output_size, residual=True)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        x, y = self.features(x, y)
        previous = F.pad(torch.cat([x, y], dim=-1)[:, :-1], (0, 0, 1, 0))
        tokens = torch.cat([x, previous], dim=-1)
        states = self.backbone(self.read_in(tokens) + self.offset)
        with in_float32(states):
            gated = states[:, ks].float() * self.head_gate(tokens[:, ks])
            return self.answers(self.read_out(gated))


class EncodingNetwork(AlternatingNetwork):
    """Chan et al.'s layout: items and labels each have an embedding of their own."""

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape, mixer)
        kind = ResNet if shape.encoder == "resnet" else nn.Linear
        self.read_item = kind(shape.input_size, shape.width)
        self.read_label = nn.Embedding(shape.label_size, shape.width)
        self.read_out = nn.Linear(shape.width, shape.label_size)

    def embed(self, x: Tensor, y: Tensor) -> Tensor:
        tokens = torch.stack([self.read_item(x).float(), self.read_label(y)], dim=2)
        return tokens.flatten(1, 2)[:, :-1]


class TextNetwork(BuiltIn):
    """A language model. Examples that have inputs are written out with delimiters between them."""

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape)
        self.backbone = backbone_of(shape, mixer)
        self.read_in = nn.Embedding(shape.label_size + 1, shape.width)  # the last starts a text
        if shape.has_blocks and shape.style == "paper":
            nn.init.normal_(self.read_in.weight, std=GPT2_INITIAL_SD)
        self.read_out = linear(shape, shape.width, shape.label_size)

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        inputs, examples = x.shape[-1], torch.cat([x, y[..., None]], dim=-1)
        ending = int(inputs > 0)
        text = F.pad(examples, (0, ending), value=DELIMITER).flatten(1)
        shifted = F.pad(text[:, : -1 - ending], (1, 0), value=self.shape.label_size)
        states = self.backbone(self.read_in(shifted))
        with in_float32(states):
            return self.read_out(states[:, inputs :: inputs + 1 + ending][:, ks].float())


class LinearAttentionNetwork(BuiltIn):
    """One head of attention without softmax, on tokens (x, y), as in von Oswald et al. (2023).

    The query is (x, 0) and is no key. The layer adds the mean over the k examples to it, and the
    prediction is minus its new last entry.
    """

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        size = shape.input_size + 1
        sd = (LINEAR_INITIAL_VARIANCE / size) ** 0.5
        self.query, self.key, self.value, self.output = (
            nn.Parameter(sd * torch.randn(size, size)) for _ in range(4)
        )

    def forward(self, x: Tensor, y: Tensor, ks: Positions = EVERY_K) -> Tensor:
        index = torch.arange(x.shape[1], device=x.device)
        means = (index < index[ks, None]) / index[ks, None].clamp(min=1)
        examples, queries = torch.cat([x, y[..., None]], dim=-1), F.pad(x[:, ks], (0, 1))
        with in_float32(x):
            scores = (queries @ self.query.T @ self.key) @ examples.mT
            written = examples @ (self.output[-1] @ self.value)
            return -(means * scores * written[:, None]).sum(dim=-1)


def build_network(shape: Architecture, code: UserCode | None = None, seed: int = 0) -> Network:
    """`code` is the user's mixer or network, if `shape` has one."""
    with seeded(seed):
        network = _layout(shape, code)
    network.code, network.seed = code, seed
    return network


def _layout(shape: Architecture, code: UserCode | None) -> Network:
    if code and shape.backbone == "users_network":
        return UsersNetwork(shape, code)
    if shape.backbone == "linear_attention":
        return LinearAttentionNetwork(shape)
    mixer = mixer_maker(shape, code)
    if shape.reads_text:
        return TextNetwork(shape, mixer)
    if shape.is_gpt2:
        return EncodingNetwork(shape, mixer) if shape.encoder else PaddedNetwork(shape, mixer)
    return FastNetwork(shape, mixer) if shape.is_fast_network else FastV1Network(shape, mixer)
