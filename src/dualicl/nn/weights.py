"""Saves and loads networks as safetensors files that describe themselves."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from dualicl.atomic import replacing
from dualicl.nn.network import Network, build_network
from dualicl.nn.weights_header import Header, read_header


def save_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path, durable=True) as scratch:
        save_file(on_host, scratch, metadata)


def save_network(path: Path, network: Network, training: dict[str, Any]) -> None:
    save_tensors(path, network.state_dict(), Header(network.shape, training).metadata())


def load_network(path: Path | str) -> Network:
    """The network in a ``.safetensors`` file of ours, on the CPU and ready to predict."""
    with torch.device("meta"):  # so that no time goes into weights that are about to be replaced
        network = build_network(read_header(Path(path)).shape)
    network.load_state_dict(load_file(path), assign=True)
    return network.eval()
