"""Muon: momentum, made orthogonal by Newton-Schulz iterations.

`torch.optim.Muon` iterates matrix by matrix, always in bfloat16. For a tiny model on a processor
that costs more than the forward pass, so here all matrices of one shape iterate as one batch.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

ITERATIONS = 5
#: A quintic that pushes singular values in (0, 1] to near 1 in few steps (Jordan et al., 2024).
LINEAR, CUBIC, QUINTIC = 3.4445, -4.7750, 2.0315
#: Added to the inputs' second moments, as a share of their mean, before whitening.
DAMPING = 0.01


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
        self,
        matrices: Iterable[Tensor],
        lr: float,
        weight_decay: float,
        momentum: float = 0.95,
        bfloat16: bool = False,
    ) -> None:
        self.bfloat16 = bfloat16
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[_wide(matrix).shape].append(matrix)
        defaults = {"lr": lr, "weight_decay": weight_decay, "momentum": momentum}
        super().__init__([{"params": group} for group in by_shape.values()], defaults)

    @torch.no_grad()
    def whiten(self, network: nn.Module, *batch: Tensor) -> None:
        """From now on, step as if each layer's inputs on `batch` had been made uncorrelated.

        Every matrix must be the weight of a linear layer that has no more outputs than inputs.
        """
        moments = {}

        def measure(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
            rows = inputs[0].flatten(0, -2)
            moments[layer.weight] = rows.T @ rows

        with ExitStack() as hooks:
            for layer in network.modules():
                if isinstance(layer, nn.Linear):
                    hooks.enter_context(layer.register_forward_pre_hook(measure))
            network(*batch)
        for group in self.param_groups:
            stacked = torch.stack([moments[matrix] for matrix in group["params"]])
            stacked /= stacked.diagonal(0, 1, 2).mean(-1)[:, None, None]
            unit = torch.eye(stacked.shape[-1], device=stacked.device)
            root = torch.linalg.cholesky_ex(stacked + DAMPING * unit).L
            whitener = torch.linalg.solve_triangular(root, unit, upper=False)
            self.state[group["params"][0]]["whitener"] = whitener.contiguous()

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = [_wide(matrix) for matrix in group["params"]]
            gradients = torch.stack([_wide(_gradient(matrix)) for matrix in group["params"]])
            state = self.state[group["params"][0]]  # holds the momentum of the whole group
            if "momentum" not in state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, 1 - group["momentum"])
            gradients.lerp_(state["momentum"], group["momentum"])
            if (whitener := state.get("whitener")) is not None:
                gradients = gradients @ whitener.mT
            updates = orthogonalise(gradients.bfloat16() if self.bfloat16 else gradients)
            updates = updates.type_as(gradients)
            if whitener is not None:
                updates = updates @ whitener
            if group["weight_decay"]:
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"])
