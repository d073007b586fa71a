"""Probes of frozen hidden states: a learned softmax over positions pools them for a head."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dualicl.core.records import Array, Floats
from dualicl.nn.base import as_tensor

#: From a step's number to (layers, prompts, tokens, width) states and (targets, prompts, d) values.
Batches = Callable[[int], tuple[Array, Floats]]
#: As a share of the largest. Smaller ones are not scaled up further, as they may be rounding.
SMALLEST_VARIANCE = 1e-6


class Probes(nn.Module):
    """An independent probe for each layer and target, all computed at once.

    Akyürek et al. project the states before they pool them. Both steps are linear, so the head's
    first matrix does that here.
    """

    centre: Tensor
    whitening: Tensor
    target_size: Tensor

    def __init__(self, states: Tensor, targets: Tensor, hidden: Sequence[int]) -> None:
        """`states` and `targets` are a sample, from which it takes their shapes and units."""
        super().__init__()
        layers, _, tokens, width = states.shape
        each, sizes = (layers, len(targets)), [width, *hidden, targets.shape[-1]]
        self.scores = nn.Parameter(torch.zeros(*each, tokens))
        self.weights = nn.ParameterList(
            torch.randn(*each, inputs, outputs) / inputs**0.5 for inputs, outputs in pairwise(sizes)
        )
        nn.init.zeros_(self.weights[-1])
        self.biases = nn.ParameterList(torch.zeros(*each, 1, size) for size in sizes[1:])
        self.register_buffer("centre", states.mean(dim=1, keepdim=True))
        self.register_buffer("whitening", _whitening(states - self.centre))
        self.register_buffer("target_size", _size(targets))

    def forward(self, states: Tensor) -> Tensor:
        """(layers, targets, prompts, d) estimates."""
        values = torch.einsum("lgt,lptw->lgpw", self.scores.softmax(dim=-1), states - self.centre)
        values = values @ self.whitening
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (F.gelu(values) if depth else values) @ weight + bias
        return values * self.target_size


def _whitening(centred: Tensor) -> Tensor:
    """A matrix for each layer. It changes how fast a probe learns, and not what it can express.

    Without it a few large directions of a deep layer hide the rest from the optimiser.
    """
    tokens = centred.flatten(1, 2).double()
    variances, directions = torch.linalg.eigh(tokens.mT @ tokens / tokens.shape[1])
    floor = (SMALLEST_VARIANCE * variances[:, -1:]).clamp(min=1e-30)
    return (directions * variances.maximum(floor).rsqrt()[:, None]).float()[:, None]


def _size(values: Tensor) -> Tensor:
    size = values.square().mean(dim=tuple(range(1, values.ndim)), keepdim=True).sqrt()
    return torch.where(size > 0, size, 1.0)


def fit_probes(
    batches: Batches,
    heads: Sequence[Sequence[int]],
    steps: int,
    lr: float,
    seed: int,
    device: torch.device,
) -> Callable[[Array], Floats]:
    """Gives the map from states to (heads, layers, targets, prompts, d) estimates.

    Each head is the list of its hidden layers' sizes. The rate falls linearly to 0.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        sample = [as_tensor(part, torch.device("cpu")) for part in batches(steps)]
        probes = [Probes(sample[0], sample[1], hidden).to(device) for hidden in heads]
    optimizer = torch.optim.Adam([p for probe in probes for p in probe.parameters()], fused=True)
    for step in range(steps):
        states, targets = (as_tensor(part, device) for part in batches(step))
        for probe in probes:
            errors = (probe(states) - targets) / probe.target_size
            errors.square().mean(dim=(-2, -1)).sum().backward()
        optimizer.param_groups[0]["lr"] = lr * (1 - step / steps)
        optimizer.step()
        optimizer.zero_grad()

    @torch.no_grad()
    def read(states: Array) -> Floats:
        given = as_tensor(states, device)
        return torch.stack([probe(given) for probe in probes]).cpu().double().numpy()

    return read
