"""Runs a causal model on sequences that share beginnings, computing each shared token once.

The sequences' tokens form a tree, which goes through the model as one row: a mask lets each token
see only its ancestors, and its position is its depth. Keys and values of the last sequence stay
for the next call, so sorted sequences reuse all that they can, across queries, labels and k.
"""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

Tokens = Sequence[int]
#: New tokens per pass: enough to keep matrix products efficient, with a small mask.
PASS_TOKENS = 512


def common_length(a: Tokens, b: Tokens) -> int:
    length = min(len(a), len(b))
    differing = np.flatnonzero(np.asarray(a[:length]) != np.asarray(b[:length]))
    return int(differing[0]) if len(differing) else length


def batches(sequences: Sequence[Tokens], cached: Tokens = ()) -> Iterator[list[int]]:
    """The sequences' indices in sorted order, in runs that bring a pass's worth of new tokens."""
    batch, size = list[int](), 0
    for index in sorted(range(len(sequences)), key=lambda index: list(sequences[index])):
        new = max(len(sequences[index]) - common_length(cached, sequences[index]), 1)
        if batch and size + new > PASS_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(index)
        size, cached = size + new, sequences[index]
    if batch:
        yield batch


class Unshared:
    """The plain way, a whole pass for each sequence: the reference, and the fallback."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self.arguments = inspect.signature(network.forward).parameters
        self.sequences: list[list[int]] = []

    def logits(self, tokens: Tokens, wanted: Sequence[int], **inputs: Any) -> Tensor:
        """Float32 logits after each of the `wanted` positions."""
        row, places = (
            torch.tensor(values, dtype=torch.long, device=self.network.device)
            for values in ([list(tokens)], list(wanted))
        )
        if "logits_to_keep" in self.arguments:
            return self.network(row, logits_to_keep=places, **inputs).logits[0].float()
        return self.network(row, **inputs).logits[0, places].float()

    def read(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> list[Tensor]:
        """For each sequence, the logits after its position `first` and after every later one."""
        self.sequences = [list(tokens) for tokens in sequences]
        return [
            self.logits(tokens, range(first, len(tokens)), use_cache=False)
            for tokens, first in zip(sequences, firsts, strict=True)
        ]

    def extend(self, tokens: Mapping[int, int]) -> Tensor:
        """Add a token to some of the sequences last read, by index; the logits after each."""
        rows = []
        for index, token in tokens.items():
            sequence = self.sequences[index]
            sequence.append(token)
            rows.append(self.logits(sequence, [len(sequence) - 1], use_cache=False))
        return torch.cat(rows)


class PrefixTree(Unshared):
    def __init__(self, network: Any) -> None:
        from transformers import DynamicCache

        super().__init__(network)
        self.cache: Any = DynamicCache()
        self.size = 0
        #: Where in the cache each sequence's tokens are.
        self.paths: list[list[int]] = []
        #: Where the latest pass began.
        self.pass_start = 0

    @property
    def cached(self) -> Tokens:
        return self.sequences[-1] if self.sequences else ()

    def read(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> list[Tensor]:
        kept = self._prepare(sequences, firsts)
        trunk = self.cached
        nodes: dict[tuple[int, int], int] = {}
        new: list[tuple[int, list[int], int]] = []
        self.paths = []
        for tokens in sequences:
            path = list(range(min(common_length(trunk, tokens), kept)))
            for token in tokens[len(path) :]:
                branch = (path[-1] if path else -1, token)
                if branch not in nodes:
                    nodes[branch] = kept + len(new)
                    new.append((token, path, len(path)))
                path.append(nodes[branch])
            self.paths.append(path)
        self.sequences = [list(tokens) for tokens in sequences]
        ends = [path[first:] for path, first in zip(self.paths, firsts, strict=True)]
        rows = {node: row for row, node in enumerate(sorted({n for end in ends for n in end}))}
        logits = self._grow(new, [node - kept for node in rows])
        return [logits[[rows[node] for node in end]] for end in ends]

    def extend(self, tokens: Mapping[int, int]) -> Tensor:
        new = []
        for node, (index, token) in enumerate(tokens.items(), start=self.size):
            new.append((token, self.paths[index], len(self.paths[index])))
            self.paths[index].append(node)
            self.sequences[index].append(token)
        return self._grow(new, range(len(new)))

    def _prepare(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> int:
        """Leave one line of tokens in the cache, as long as is of use, and return its length."""
        line = list(self.cached)
        shares = [common_length(line, tokens) for tokens in sequences]
        # A token whose logits are wanted has to go through the model again.
        kept = min(
            [max(shares), *(f for f, share in zip(firsts, shares, strict=True) if f < share)]
        )
        places = torch.tensor(self.paths[-1][:kept] if kept else [], dtype=torch.long)
        for layer in self.cache.layers:
            index = places.to(layer.keys.device)
            layer.keys, layer.values = layer.keys[:, :, index], layer.values[:, :, index]
        self.size, line = kept, line[:kept]
        # A long stem goes in pieces, which bounds the mask and the activations.
        stem = min(*firsts, *(common_length(sequences[0], tokens) for tokens in sequences))
        while stem - self.size > PASS_TOKENS // 2:
            piece = sequences[0][self.size : min(stem, self.size + PASS_TOKENS)]
            path = list(range(self.size + len(piece)))
            self._grow([(token, path, depth) for depth, token in enumerate(piece, self.size)], [])
            line += piece
        self.sequences = [line]
        return self.size

    def _grow(self, new: Sequence[tuple[int, list[int], int]], wanted: Sequence[int]) -> Tensor:
        """Each of `new` is a token, a path through it, and its depth on that path."""
        visible = np.zeros((len(new), self.size + len(new)), dtype=bool)
        for row, (_, path, depth) in enumerate(new):
            parent = path[depth - 1] - self.size if depth else -1
            if parent >= 0:
                visible[row] = visible[parent]
            else:
                visible[row, path[:depth]] = True
            visible[row, self.size + row] = True
        device, dtype = self.network.device, self.network.dtype
        mask = torch.zeros(visible.shape, dtype=dtype)
        mask.masked_fill_(torch.from_numpy(~visible), torch.finfo(dtype).min)
        self.pass_start, self.size = self.size, self.size + len(new)
        return self.logits(
            [token for token, _, _ in new],
            wanted,
            attention_mask=mask[None, None].to(device),
            position_ids=torch.tensor([[depth for _, _, depth in new]], device=device),
            use_cache=True,
            **{"cache" if "cache" in self.arguments else "past_key_values": self.cache},
        )
