"""GPT-2's initial weights under ``start: paired``: each y attends to its own x from the start.

From random weights, training spends long on finding that step. It depends on the tokens' order
alone, and on nothing about the world.
"""

import math
from typing import Any

import torch
from torch import nn

#: Sinusoids of an example's number. The shortest period is no integer, so that it never repeats.
MOST_WAVES, SHORTEST_PERIOD, LONGEST_PER_EXAMPLE = 3, 2.9, 1.25
#: The root mean squares of a token's parts. The trend is the logarithm of the example's number.
PART_SIZE, TREND_SIZE = 0.5, 0.3
#: About the attention score within an example. Elsewhere it is lower by a third or more.
SHARPNESS = 20.0


@torch.no_grad()
def pair(network: Any) -> None:
    """Set the positions and the read-in, and half of the first block's heads."""
    shape, blocks = network.shape, network.backbone.blocks
    width, head = shape.width, shape.width // shape.heads
    waves = min(MOST_WAVES, head // 2, (width - 4) // 2)
    # LayerNorm takes out the first of these orthonormal directions.
    axes = torch.linalg.qr(torch.cat([torch.ones(width, 1), torch.randn(width, width - 1)], 1)).Q.T
    _, code, (sign, trend), rest = axes.split([1, 2 * waves, 2, width - 2 * waves - 3])

    token = torch.arange(shape.tokens)[:, None]
    longest = max(SHORTEST_PERIOD, LONGEST_PER_EXAMPLE * shape.context)
    periods = torch.linspace(math.log(SHORTEST_PERIOD), math.log(longest), waves).exp()
    angles, logs = token // 2 * (2 * math.pi / periods), (token // 2).log1p()
    sinusoids = torch.cat([angles.cos(), angles.sin()], dim=1) / waves**0.5
    table = PART_SIZE * (sinusoids @ code + (1 - 2 * (token % 2)) * sign)
    table += TREND_SIZE * (logs - logs.mean()) / logs.std().clamp(min=0.1) * trend
    network.backbone.positions.copy_(width**0.5 * table)

    read_in = network.read_in.weight
    mixing = nn.init.orthogonal_(torch.empty(len(rest), read_in.shape[1]))
    read_in.copy_(rest.T @ mixing * (read_in.norm(dim=0) / mixing.norm(dim=0)))

    # To every other layer the sinusoids would at first be noise.
    for block in blocks:
        attention = block.attention
        for layer in (attention.query, attention.key, attention.value, block.mlp.up):
            layer.weight -= layer.weight @ code.T @ code
    # The sinusoids are about a third of a normalised token.
    gain = (SHARPNESS * head**0.5 / (width / 3)) ** 0.5
    for layer in (blocks[0].attention.query, blocks[0].attention.key):
        heads = layer.weight.view(shape.heads, head, width)[: max(1, shape.heads // 2)]
        heads.zero_()[:, : len(code)] = gain * code
