"""Refuses a user's module that would not be the same when built again from its checkpoint."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dualicl.nn.base import Network
from dualicl.nn.causality import probe_prompts, refuse_peeking, shake
from dualicl.nn.network import build_network
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.peeking import PROBE_PROMPTS, different
from dualicl.usercode.seeding import seeded
from dualicl.usercode.state import CONTAINERS, is_array, reachable

#: A larger change between two equal calls, as a share of the answers, is no rounding.
ANSWERS_WITHIN = 1e-4
#: The same for a number that it keeps, which may drift slowly, as an annealed temperature does.
VALUES_WITHIN = 1e-6

Prompts = tuple[Tensor, ...]


class UnsavedState(UserCodeError):
    def __init__(self, network: Network, evidence: str) -> None:
        super().__init__(
            f"{network.code} keeps something from one call to the next that a checkpoint would "
            f"lack: {evidence}; make it a buffer, with register_buffer, and keep it persistent"
        )


def check_network(network: Network, draw: Callable[[int], Prompts]) -> None:
    """Refuse a user's module that peeks or cannot be saved whole. It is spoilt afterwards."""
    x, y, *_ = draw(PROBE_PROMPTS)
    refuse_peeking(network, x, y)
    prompts, rng = probe_prompts(x, y), np.random.default_rng(0)
    others = tuple(
        torch.from_numpy(different(part.cpu().numpy(), classes, rng)).to(part)
        for part, classes in zip(prompts, network.shape.signature[1:], strict=True)
    )
    _call(network.train(), prompts, seed=0)
    fault = _fault(network, prompts, others)
    # A first call that sets the weights may change nothing until training has moved them.
    with suppress(UserCodeError):  # a shaken weight may be invalid
        with seeded(0), torch.no_grad():
            for weights in network.parameters():
                shake(weights)
        fault = fault or _fault(network, prompts, others)
    if fault:
        raise UnsavedState(network, fault)


def _fault(network: Network, prompts: Prompts, others: Prompts) -> str | None:
    checkpoint = {name: tensor.clone() for name, tensor in network.state_dict().items()}

    def resumed(each: Network, given: Prompts, training: bool) -> Tensor:
        with each.running():
            each.train(training).load_state_dict(checkpoint)
        return _call(each, given, seed=1 + (given is others))

    # A counter may change no answer for many steps, so the values themselves are watched.
    # A cache, or the last call's attention, is the same again after the same call.
    resumed(network, prompts, True)
    before = _values(network)
    for given in (others, prompts):
        resumed(network, given, True)
    for name, value in _values(network).items():
        if _differ(value, before.get(name, ""), VALUES_WITHIN):
            return f"'{name.removeprefix('module.')}' changes"
    for training in (True, False):
        resumed(network, prompts, training)
        answers, again = (resumed(network, others, training) for _ in range(2))
        if not training and _differ(answers, again):
            break  # it samples when it predicts, which loses nothing
        rebuilt = build_network(network.shape, network.code, network.seed).to(prompts[0].device)
        if _differ(answers, resumed(rebuilt, others, training)):
            return "rebuilt from one it answers otherwise, as with a plain flag for its first call"
    return None


def _call(network: Network, prompts: Prompts, seed: int) -> Tensor:
    with seeded(seed), torch.set_grad_enabled(network.training), network.running():
        return network(*(part.clone() for part in prompts)).detach().cpu()


def _values(network: Network) -> dict[str, Any]:
    """Its numbers by name, with a sum for each array and a length for each container."""
    values: dict[str, Any] = {}
    with network.running():
        for path, value in reachable(network):
            name = path.replace("_modules.", "").replace("_buffers.", "")
            if isinstance(value, int | float | np.number | itertools.count):
                values[name] = repr(value) if isinstance(value, int | itertools.count) else value
            elif isinstance(value, CONTAINERS):
                values[name] = repr(len(value))
            elif is_array(value) and not isinstance(value, nn.Parameter):
                with suppress(TypeError, RuntimeError):  # it holds no numbers
                    total = abs(value * 1).sum().item()
                    values[name] = repr(total) if isinstance(total, int) else total
    return values


def _differ(first: Any, second: Any, within: float = ANSWERS_WITHIN) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first != second
    first, second = (np.nan_to_num(np.asarray(v), posinf=0, neginf=0) for v in (first, second))
    return bool(np.abs(first - second).max() > within * np.abs(first).max())
