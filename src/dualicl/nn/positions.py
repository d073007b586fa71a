"""How a network knows where a token stands."""

import torch
from torch import Tensor, nn

from dualicl.nn.architecture import Architecture

#: Chan et al.'s, which suits sequences of a few dozen tokens.
LONGEST_TIME_SCALE = 30.0
#: Su et al.'s.
ROTARY_BASE = 10_000.0


def sinusoids(tokens: int, width: int) -> Tensor:
    """Sines and cosines in turn, with time scales from 1 to `LONGEST_TIME_SCALE`."""
    index = torch.arange(width)
    rates = LONGEST_TIME_SCALE ** (-(index - index % 2) / width)
    return torch.sin(torch.arange(tokens)[:, None] * rates + index % 2 * torch.pi / 2)


def rotated(vectors: Tensor) -> Tensor:
    """Turn (..., tokens, size) queries or keys, so that their products depend on the lag alone."""
    tokens, pairs = vectors.shape[-2], vectors.shape[-1] // 2
    rates = ROTARY_BASE ** -(torch.arange(pairs, device=vectors.device) / pairs)
    angles = torch.arange(tokens, device=vectors.device)[:, None] * rates
    cos, sin = angles.cos(), angles.sin()
    a, b, odd = vectors.split([pairs, pairs, vectors.shape[-1] % 2], dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, odd], dim=-1).to(vectors.dtype)


class Positioned(nn.Module):
    """A module that adds a code of each token's position to its embedding."""

    positions: Tensor

    def __init__(self, shape: Architecture, initial_sd: float) -> None:
        super().__init__()
        self.position_code = shape.positions
        if shape.positions == "learned":
            self.positions = nn.Parameter(initial_sd * torch.randn(shape.tokens, shape.width))
        elif shape.positions == "sinusoidal":
            self.register_buffer("positions", sinusoids(shape.tokens, shape.width))

    def positioned(self, embeddings: Tensor) -> Tensor:
        """In float32, in which the residual stream then stays under autocast."""
        _, tokens, width = embeddings.shape
        if self.position_code in ("rotary", "none"):
            return embeddings.float()
        if self.position_code == "sinusoidal" and tokens > len(self.positions):
            return embeddings + sinusoids(tokens, width).to(embeddings.device)
        return embeddings + self.positions[:tokens]
