"""Runs a saved network on blocks of prompts."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dualicl import store
from dualicl.blocks import Sequences
from dualicl.nn.devices import device_name, hold_device
from dualicl.nn.weights import load_network
from dualicl.records import Array, Prediction

#: A smaller network is scored in seconds on a processor, and leaves the GPUs to training.
GPU_FROM_PARAMETERS = 1_000_000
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
        on_cpu = device == "cpu" or network.shape.block_parameters < GPU_FROM_PARAMETERS
        self.device = hold_device("cpu" if on_cpu else "auto", store.LOCKS)
        self.device_name = device_name(self.device)
        self.network = network.to(self.device)
        states = BATCH_STATES["cpu" if self.device.type == "cpu" else "accelerator"]
        shape = self.network.shape
        self.batch_size = batch_size or max(16, states // (shape.tokens * shape.width))

    def __call__(self, prompts: Sequences) -> Iterator[Prediction]:
        x, y = (
            as_tensor(part, self.device).split(self.batch_size) for part in (prompts.x, prompts.y)
        )
        with torch.inference_mode():
            outputs = torch.cat([self.network(*batch) for batch in zip(x, y, strict=True)])
            outputs = outputs.cpu().double()
            if outputs.ndim == 3:
                outputs = outputs.log_softmax(dim=-1)
        return (Prediction(outputs[:, k].numpy().T) for k in prompts.ks)
