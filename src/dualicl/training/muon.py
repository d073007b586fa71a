"""Muon: momentum, made orthogonal by Newton-Schulz iterations.

`torch.optim.Muon` iterates matrix by matrix, in bfloat16. For a tiny model on a processor that
costs more than the forward pass, so here all matrices of one shape iterate as one float32 batch.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

ITERATIONS = 5
#: A quintic that pushes singular values in (0, 1] to near 1 in few steps (Jordan et al., 2024).
LINEAR, CUBIC, QUINTIC = 3.4445, -4.7750, 2.0315


def orthogonalise(matrices: Tensor) -> Tensor:
    """(count, rows, columns) with rows ≤ columns: the same singular vectors, values near 1."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR
        )
    return x


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def _gradient(matrix: Tensor) -> Tensor:
    """A user's module may leave a matrix unused."""
    return torch.zeros_like(matrix) if matrix.grad is None else matrix.grad


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.95
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[_wide(matrix).shape].append(matrix)
        defaults = {"lr": lr, "weight_decay": weight_decay, "momentum": momentum}
        super().__init__([{"params": group} for group in by_shape.values()], defaults)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = [_wide(matrix) for matrix in group["params"]]
            gradients = torch.stack([_wide(_gradient(matrix)) for matrix in group["params"]])
            state = self.state[group["params"][0]]  # holds the momentum of the whole group
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, 1 - group["momentum"])
            updates = orthogonalise(gradients.lerp_(state["momentum"], group["momentum"]))
            if group["weight_decay"]:
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"])
