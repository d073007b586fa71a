"""A selective state-space layer with one decay per head, as in Mamba-2 (Dao and Gu, 2024)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

#: The softplus of this, about 0.05, is the step at first.
INITIAL_STEP_BIAS = -3.0


def selective_scan(read: Tensor, write: Tensor, value: Tensor, log_decay: Tensor) -> Tensor:
    """S_t read_t, where S_t = exp(log_decay_t) S_t-1 + value_t write_tᵀ from S_0 = 0.

    All are (..., tokens, size); `log_decay` has size 1.
    """
    tokens = value.shape[-2]
    # Entry (t, s) sums over s < r ≤ t. A difference of running sums would lose its digits.
    between = log_decay.expand(*log_decay.shape[:-1], tokens).tril(-1).cumsum(dim=-2)
    return ((read @ write.mT) * between.exp().tril()) @ value


class StateSpace(nn.Module):
    """Each token chooses its step: how much of the state it forgets, and how much it writes."""

    def __init__(self, width: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = heads
        self.read, self.write, self.value, self.gate, self.output = (
            nn.Linear(width, width, bias=False) for _ in range(5)
        )
        self.step = nn.Linear(width, heads)
        self.log_rate = nn.Parameter(torch.linspace(-1, 1, heads)[:, None, None].clone())
        self.skip = nn.Parameter(torch.ones(heads, 1, 1))
        nn.init.constant_(self.step.bias, INITIAL_STEP_BIAS)
        nn.init.zeros_(self.output.weight)

    def forward(self, states: Tensor) -> Tensor:
        read, write, value, step = (
            layer(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.read, self.write, self.value, self.step)
        )
        step = F.softplus(step.float())
        mixed = selective_scan(read, write, step * value, -step * self.log_rate.exp())
        mixed = mixed + self.skip * value
        return self.output(mixed.transpose(1, 2).flatten(2) * F.silu(self.gate(states)))
