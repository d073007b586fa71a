"""Saves networks and other tensors as safetensors files that describe and check themselves."""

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
from dualicl.nn.weights_header import KEY, Header, read_about
from dualicl.store.atomic import replacing

#: safetensors has no complex128, so the tensors listed under this key are kept as pairs of reals.
AS_PAIRS = "complex128"


def save_tensors(path: Path, tensors: Mapping[str, Tensor], about: dict[str, Any]) -> None:
    on_host, storages = {}, set()
    if pairs := [name for name, tensor in tensors.items() if tensor.dtype == torch.complex128]:
        about = about | {AS_PAIRS: pairs}
    for name, given in tensors.items():
        tensor = given.detach().cpu().resolve_conj().resolve_neg().contiguous()
        tensor = torch.view_as_real(tensor) if name in pairs else tensor
        storage = tensor.untyped_storage().data_ptr()
        on_host[name] = tensor.clone() if storage in storages else tensor  # tied weights
        storages.add(storage)
    text = json.dumps(about | {"checksum": _checksum(on_host)}, sort_keys=True)
    with replacing(path, durable=True) as scratch:
        save_file(on_host, scratch, {KEY: text})


def load_described(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What a file says of itself, and its tensors. The checksum is optional."""
    about = read_about(path)
    # Copies, because a mapped tensor's alignment follows the header's length and affects rounding.
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    if "checksum" in about and about["checksum"] != _checksum(tensors):
        raise DamagedFile(path)
    pairs = about.get(AS_PAIRS, ())
    return about, tensors | {name: torch.view_as_complex(tensors[name]) for name in pairs}


def load_tensors(path: Path) -> dict[str, Tensor]:
    return load_described(path)[1]


def _checksum(tensors: Mapping[str, Tensor]) -> int:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, checksum)
    return checksum


def save_network(path: Path, network: Network, training: dict[str, Any]) -> None:
    header = Header(network.shape, training | {"initial_seed": network.seed})
    save_tensors(path, network.state_dict(), header.about())
