"""A delta-rule layer (Schlag et al., 2021), computed for all tokens at once (Yang et al., 2024)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def delta_rule(query: Tensor, key: Tensor, value: Tensor, rate: Tensor) -> Tensor:
    """S_t q_t, where S_t = S_t-1 + rate_t (v_t - S_t-1 k_t) k_tᵀ from S_0 = 0.

    All are (..., tokens, size); `rate` has size 1.
    """
    # Each correction depends linearly on the earlier ones: a triangular system.
    overlaps = (rate * key) @ key.mT
    corrections = torch.linalg.solve_triangular(
        overlaps.float(), (rate * value).float(), upper=False, unitriangular=True
    )
    return (query @ key.mT).tril() @ corrections


class DeltaRule(nn.Module):
    """Each head keeps a matrix, and each token moves it towards mapping its key to its value."""

    def __init__(self, width: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.gate, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(5)
        )
        self.rate = nn.Linear(width, heads)
        nn.init.zeros_(self.output.weight)

    def forward(self, states: Tensor) -> Tensor:
        query, key, value, rate = (
            layer(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value, self.rate)
        )
        # Unit keys and rates below 1 keep the recurrence stable.
        mixed = delta_rule(query, F.normalize(key, dim=-1), value, rate.sigmoid())
        return self.output(mixed.transpose(1, 2).flatten(2) * F.silu(self.gate(states)))
