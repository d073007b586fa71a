"""Refuses a network with a user's module in it if an answer depends on what it may not see."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from dualicl.core.records import Array, Floats
from dualicl.nn.base import Network
from dualicl.nn.network import build_network
from dualicl.nn.predicting import as_tensor
from dualicl.nn.seeding import seeded
from dualicl.nn.users_module import check_finite
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.peeking import find_leak

#: Of the noise on each weight, times the square root of its number of inputs.
SHAKE = 0.3


def refuse_peeking(network: Network, x: Tensor, y: Tensor) -> None:
    """Try a twin, so that the network itself, with any running statistics, stays as it is."""
    twin = build_network(network.shape, network.code, network.seed).to(x.device)
    twin.load_state_dict(network.state_dict())
    with torch.no_grad(), twin.running():
        check_finite(str(twin.code), twin.eval()(x, y), range(y.shape[1]))
    _try_both_modes(twin, x, y)
    # A layer that starts at zero hides a leak until training has moved it.
    with seeded(0, x.device), torch.no_grad():
        for weights in (weights for weights in twin.parameters() if weights.requires_grad):
            inputs = weights[0].numel() if weights.ndim > 1 and len(weights) else 1
            weights.add_(torch.randn_like(weights), alpha=SHAKE / inputs**0.5)
    _try_both_modes(twin, x, y)


def _try_both_modes(network: Network, x: Tensor, y: Tensor) -> None:
    state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    for training, when in ((False, ""), (True, " in training mode, as batch normalisation does")):
        if leak := _leak(network.train(training), state, x, y):
            raise UserCodeError(f"{network.code} peeks{when}: {leak}")


def _leak(network: Network, state: Mapping[str, Tensor], x: Tensor, y: Tensor) -> str | None:
    signature, device = network.shape.signature, x.device

    def outputs(x: Array, y: Array) -> Floats:
        network.load_state_dict(state)
        with seeded(0, device), torch.no_grad(), network.running():  # the same dropout each time
            found = network(as_tensor(x, device), as_tensor(y, device)).cpu().double()
        return (found.softmax(dim=-1) if signature.label_classes else found).numpy()

    prompts = x.cpu().numpy(), y.cpu().numpy()
    # Rounding grows with the answers, which untrained weights can make far larger than the labels.
    excess = max(1.0, np.abs(outputs(*prompts)).max() / float(network.label_scale))
    ks = tuple(range(y.shape[1]))
    return find_leak(lambda x, y: outputs(x, y) / excess, *prompts, ks, signature)
