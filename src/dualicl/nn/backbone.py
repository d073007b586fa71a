"""The plain causal transformer, whose tokens hold all that it knows.

As `gpt2` and `paper` it is GPT-2. Otherwise it drops biases, normalises by the root mean square,
and gates both the MLP and the attention values, so that one layer can multiply two of its inputs.
"""

from collections import OrderedDict
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture
from dualicl.nn.mixers.choice import MakeMixer
from dualicl.nn.positions import Positioned, rotated

GPT2_INITIAL_SD = 0.02
POSITION_SD = {"paper": GPT2_INITIAL_SD, "gpt2": 0.5}
#: The size of what a layer first writes to the stream, as a share of what it reads.
RESIDUAL_GAIN = {"gpt2": 0.5}


def linear(shape: Architecture, inputs: int, outputs: int, *, residual: bool = False) -> nn.Linear:
    """A layer, initialised for its style. `residual` ones write to the residual stream."""
    layer = nn.Linear(inputs, outputs, bias=shape.is_gpt2)
    if shape.style == "paper":
        sd = GPT2_INITIAL_SD / (2 * shape.layers) ** 0.5 if residual else GPT2_INITIAL_SD
    else:
        sd = inputs**-0.5 * (RESIDUAL_GAIN.get(shape.style, 0.0) if residual else 1)
    if shape.is_gpt2:
        nn.init.zeros_(layer.bias)
    nn.init.normal_(layer.weight, std=sd)
    return layer


def norm(shape: Architecture) -> nn.Module:
    if shape.is_gpt2:
        return nn.LayerNorm(shape.width, eps=1e-5)
    return nn.RMSNorm(shape.width, eps=1e-6, elementwise_affine=False)


class Attention(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.heads, width = shape.heads, shape.width
        self.rotary = shape.positions == "rotary"
        self.query, self.key, self.value = (linear(shape, width, width) for _ in range(3))
        self.gate = None if shape.is_gpt2 else linear(shape, width, width)
        self.output = linear(shape, width, width, residual=True)

    def forward(self, states: Tensor) -> Tensor:
        values = self.value(states)
        if self.gate is not None:
            values = values * self.gate(states)
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query(states), self.key(states), values)
        )
        if self.rotary:
            query, key = rotated(query), rotated(key)
        mixed = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        return self.output(mixed.transpose(1, 2).flatten(2))

    def at(self, states: Tensor, every: int) -> Tensor:
        """GPT-2's `forward` for the tokens 0, `every`, 2 `every`, ... alone, by plain products."""
        sequences, tokens, width = states.shape
        layers = self.query, self.key, self.value
        weight, bias = torch.cat([a.weight for a in layers]), torch.cat([a.bias for a in layers])
        # With tokens as the last axis, the copies move long rows and the softmax is faster.
        parts = torch.addmm(bias[:, None], weight, states.flatten(0, 1).T)
        parts = parts.view(3, self.heads, -1, sequences, tokens).transpose(2, 3)
        query, key, value = parts.flatten(1, 2)
        mask = query.new_full((tokens, tokens), -torch.inf).tril(-1)[:, ::every]
        scores = torch.baddbmm(mask, key.mT, query[..., ::every], alpha=(self.heads / width) ** 0.5)
        mixed = (value @ scores.softmax(1)).unflatten(0, (self.heads, -1)).transpose(1, 2)
        return self.output(mixed.reshape(width, -1).T).view(sequences, -1, width)


class Mlp(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.up = linear(shape, shape.width, shape.hidden_width)
        self.gate = None if shape.is_gpt2 else linear(shape, shape.width, shape.hidden_width)
        self.down = linear(shape, shape.hidden_width, shape.width, residual=True)

    def forward(self, states: Tensor) -> Tensor:
        if self.gate is None:
            return self.down(F.gelu(self.up(states), approximate="tanh"))
        return self.down(self.up(states) * F.silu(self.gate(states)))


class Block(nn.Module):
    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__()
        self.attention_norm = norm(shape)
        self.attention: Any = mixer() if mixer else Attention(shape)
        self.mlp_norm, self.mlp = norm(shape), Mlp(shape)

    def forward(self, states: Tensor) -> Tensor:
        states = states + self.attention(self.attention_norm(states))
        return states + self.mlp(self.mlp_norm(states))

    def at(self, states: Tensor, every: int) -> Tensor:
        states = states[:, ::every] + self.attention.at(self.attention_norm(states), every)
        return states + self.mlp(self.mlp_norm(states))


class RecurrentLayer(nn.Module):
    """An LSTM or a plain tanh RNN, in the place of a block."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        kind = nn.LSTM if shape.backbone == "lstm" else nn.RNN
        self.cell = kind(shape.width, shape.width, batch_first=True)

    def forward(self, states: Tensor) -> Tensor:
        return self.cell(states)[0]


class Backbone(Positioned):
    """Maps (sequences, tokens, width) embeddings to states of the same shape."""

    def __init__(self, shape: Architecture, mixer: MakeMixer | None) -> None:
        super().__init__(shape, POSITION_SD.get(shape.style, 0.1))
        self.blocks: Any = nn.Sequential(*(Block(shape, mixer) for _ in range(shape.layers)))
        self.final_norm = norm(shape)

    def forward(self, embeddings: Tensor) -> Tensor:
        return self.final_norm(self.blocks(self.positioned(embeddings)))

    def at_inputs(self, embeddings: Tensor) -> Tensor:
        """The x tokens' states alone, which spares half of the last block."""
        states = self.positioned(embeddings)
        for block in self.blocks:
            states = block.at(states, 2 if block is self.blocks[-1] else 1)
        return self.final_norm(states)


def backbone_of(shape: Architecture, mixer: MakeMixer | None) -> nn.Module:
    if shape.has_blocks:
        return Backbone(shape, mixer)
    layers = nn.Sequential(*(RecurrentLayer(shape) for _ in range(shape.layers)))
    return nn.Sequential(OrderedDict(blocks=layers))
