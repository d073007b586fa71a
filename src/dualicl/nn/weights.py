"""Saves and loads networks as safetensors files that describe and check themselves."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from dualicl.core.errors import DamagedFile
from dualicl.nn.base import Network
from dualicl.nn.network import build_network
from dualicl.nn.weights_header import KEY, Header, read_about, read_header
from dualicl.store.atomic import replacing


def save_tensors(path: Path, tensors: Mapping[str, Tensor], about: dict[str, Any]) -> None:
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps(about | {"checksum": _checksum(on_host)}, sort_keys=True)
    with replacing(path, durable=True) as scratch:
        save_file(on_host, scratch, {KEY: text})


def load_described(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What a file says of itself, and its tensors. Files of release 0.1 have no checksum."""
    about = read_about(path)
    # Copies, because a mapped tensor's alignment follows the header's length and affects rounding.
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    if "checksum" in about and about["checksum"] != _checksum(tensors):
        raise DamagedFile(path)
    return about, tensors


def load_tensors(path: Path) -> dict[str, Tensor]:
    return load_described(path)[1]


def _checksum(tensors: Mapping[str, Tensor]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, checksum)
    return checksum


def save_network(path: Path, network: Network, training: dict[str, Any]) -> None:
    save_tensors(path, network.state_dict(), Header(network.shape, training).about())


def load_network(path: Path | str) -> Network:
    """The network in a ``.safetensors`` file of ours, on the CPU and ready to predict."""
    with torch.device("meta"):  # so that no time goes into weights that are about to be replaced
        network = build_network(read_header(Path(path)).shape)
    network.load_state_dict(load_tensors(Path(path)), assign=True)
    return network.eval()
