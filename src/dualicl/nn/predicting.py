"""Runs a saved network on blocks of prompts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dualicl import store
from dualicl.core.blocks import Sequences
from dualicl.core.prediction import Prediction
from dualicl.core.records import Array, Floats
from dualicl.nn.devices import device_name, hold_device
from dualicl.nn.weights import load_network

#: Token states per batch: few enough for a processor's cache, or enough to fill a GPU.
BATCH_STATES = {"cpu": 200_000, "accelerator": 30_000_000}


def as_tensor(array: Array, device: torch.device) -> Tensor:
    """Real numbers become float32; class indices stay integers."""
    dtype = np.float32 if array.dtype.kind == "f" else np.int64
    return torch.from_numpy(np.array(array, dtype=dtype, order="C")).to(device)


class NetworkPredictor:
    """Predicts in float32 on any device, so that rounding is not mistaken for a gap to Bayes."""

    def __init__(self, path: Path, device: str, batch_size: int | None) -> None:
        network = load_network(path)
        # "auto", since a cluster gives evaluation no GPU even where training asks for one.
        on_cpu = device == "cpu" or not network.shape.is_large
        self.device = hold_device("cpu" if on_cpu else "auto", store.LOCKS)
        self.device_name = device_name(self.device)
        self.network = network.to(self.device)
        states = BATCH_STATES["cpu" if self.device.type == "cpu" else "accelerator"]
        shape = self.network.shape
        self.batch_size = batch_size or max(16, states // (shape.tokens * shape.width))

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        ks = list(prompts.ks)
        with torch.inference_mode():
            outputs = torch.cat([self.network(x, y)[:, ks] for x, y in self._batches(prompts)])
            return iter(self.network.head.predictions(outputs.cpu().double()))

    def hidden_states(self, prompts: Sequences) -> Array:
        """(layers + 1, prompts, tokens, width) in float32: the embeddings, then each layer's.

        Under `paper`, example i has the tokens 2i (its x) and 2i + 1 (its y); under `fast`, i.
        """
        blocks = self.network.hidden_layers()
        seen: list[Tensor] = []
        hooks = [blocks.register_forward_pre_hook(lambda _, given: seen.append(given[0].cpu()))]
        hooks += [
            block.register_forward_hook(lambda _, __, states: seen.append(states.cpu()))
            for block in blocks.children()
        ]
        try:
            with torch.inference_mode():
                for x, y in self._batches(prompts):
                    self.network(x, y)
        finally:
            for hook in hooks:
                hook.remove()
        return np.stack([torch.cat(seen[i :: len(hooks)]).numpy() for i in range(len(hooks))])

    def query_gradient(self, prompts: Sequences, k: int) -> Floats:
        """(d, prompts): the derivative of the real-valued prediction at `k` in its query."""
        gradients = []
        # cuDNN differentiates a recurrent layer only in training mode.
        with torch.backends.cudnn.flags(enabled=False):
            for x, y in self._batches(prompts):
                inputs = x[:, : k + 1].clone().requires_grad_()
                answers = self.network(inputs, y[:, : k + 1], [k])
                gradients.append(torch.autograd.grad(answers.sum(), inputs)[0][:, k])
        return torch.cat(gradients).cpu().double().numpy().T

    def _batches(self, prompts: Sequences) -> Iterator[tuple[Tensor, Tensor]]:
        x, y = (
            as_tensor(part, self.device).split(self.batch_size) for part in (prompts.x, prompts.y)
        )
        return zip(x, y, strict=True)
