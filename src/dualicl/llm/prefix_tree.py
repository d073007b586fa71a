"""Runs a causal model on sequences that share beginnings, computing each shared token once.

The sequences' tokens form a tree, which goes through the model as one row: a mask lets each token
see only its ancestors, and its position is its depth. Keys and values of the last sequence stay
for the next call, so sorted sequences reuse all that they can, across queries, labels and k.
"""

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dualicl.nn.base import as_tensor, to_device
from dualicl.nn.memory import free_bytes

Tokens = Sequence[int]
#: New tokens per pass: enough to keep matrix products efficient, with a small mask.
PASS_TOKENS = 512
#: A GPU takes more, if it has this many bytes to spare beside the weights.
GPU_PASS_TOKENS, GPU_ROOM = 2048, 8 * 10**9


def common_length(a: Tokens, b: Tokens) -> int:
    length = min(len(a), len(b))
    differing = np.flatnonzero(np.asarray(a[:length]) != np.asarray(b[:length]))
    return int(differing[0]) if len(differing) else length


def rotary_limit(network: Any) -> int | None:
    """The length past which the frequencies change, for all the tokens of a pass."""
    rotary = getattr(network.config.get_text_config(), "rope_parameters", None) or {}
    is_long = rotary.get("rope_type") == "longrope"
    return rotary.get("original_max_position_embeddings", 1) if is_long else None


class Unshared:
    """The plain way, a whole row for each sequence: the reference, and the fallback."""

    def __init__(self, network: Any) -> None:
        self.network, self.device = network, network.device
        self.arguments = inspect.signature(network.forward).parameters
        self.sequences: list[list[int]] = []
        has_room = self.device.type == "cuda" and free_bytes(self.device) >= GPU_ROOM
        self.pass_tokens = GPU_PASS_TOKENS if has_room else PASS_TOKENS

    def batches(self, sequences: Sequence[Tokens]) -> Iterator[list[int]]:
        """The sequences' indices, a pass's worth at a time. A CPU gains nothing from more rows."""
        is_alone = self.device.type == "cpu" or rotary_limit(self.network)
        room, batch = 0 if is_alone else self.pass_tokens, list[int]()
        for index in sorted(range(len(sequences)), key=lambda index: len(sequences[index])):
            if batch and (len(batch) + 1) * len(sequences[index]) > room:
                yield batch
                batch = []
            batch.append(index)
        if batch:
            yield batch

    def read(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> Tensor:
        """The logits after each sequence's position `first` and every later one, end to end."""
        logits, rows = self._pass(sequences, firsts)
        return logits[self._indices(rows)]

    def scores(self, sequences: Sequence[Tokens], starts: Sequence[int]) -> list[list[float]]:
        """The log-probabilities of each sequence's tokens from its `start` on, in one copy."""
        logits, rows = self._pass([s[:-1] for s in sequences], [start - 1 for start in starts])
        ends = [tokens[start:] for tokens, start in zip(sequences, starts, strict=True)]
        places = self._indices([rows, [token for end in ends for token in end]])
        values = iter(logits.log_softmax(-1)[places[0], places[1]].tolist())
        return [list(itertools.islice(values, len(end))) for end in ends]

    def extend(self, tokens: Mapping[int, int]) -> Tensor:
        """Add a token to some of the sequences last read, by index; the logits after each."""
        every = self.sequences
        for index, token in tokens.items():
            every[index].append(token)
        logits = self.read([every[i] for i in tokens], [len(every[i]) - 1 for i in tokens])
        self.sequences = every
        return logits

    def _pass(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> tuple[Tensor, list[int]]:
        """Logits, and which of their rows `read` is to give."""
        self.sequences = [list(tokens) for tokens in sequences]
        ends = [range(first, len(s)) for s, first in zip(sequences, firsts, strict=True)]
        wanted = {place: n for n, place in enumerate(sorted({p for end in ends for p in end}))}
        # Padding comes last, where a causal model does not look.
        longest = max(map(len, sequences))
        padded = [tokens + tokens[-1:] * (longest - len(tokens)) for tokens in self.sequences]
        rows = [row * len(wanted) + wanted[place] for row, end in enumerate(ends) for place in end]
        return self._logits(padded, list(wanted), use_cache=False), rows

    def _logits(self, rows: Sequence[Tokens], wanted: Sequence[int], **inputs: Any) -> Tensor:
        """In float32, after each of the `wanted` positions of each row."""
        tokens, places = self._indices(rows), self._indices(wanted)
        if "logits_to_keep" in self.arguments:
            logits = self.network(tokens, logits_to_keep=places, **inputs).logits
        else:
            logits = self.network(tokens, **inputs).logits[:, places]
        return logits.flatten(0, 1).float()

    def _indices(self, values: Sequence[Any]) -> Tensor:
        return as_tensor(np.array(values, dtype=np.int64), self.device)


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

    def batches(self, sequences: Sequence[Tokens]) -> Iterator[list[int]]:
        """In sorted order, in runs that bring a pass's worth of new tokens."""
        batch, size, cached = list[int](), 0, self.cached
        for index in sorted(range(len(sequences)), key=lambda index: list(sequences[index])):
            new = max(len(sequences[index]) - common_length(cached, sequences[index]), 1)
            if batch and size + new > self.pass_tokens:
                yield batch
                batch, size = [], 0
            batch.append(index)
            size, cached = size + new, sequences[index]
        if batch:
            yield batch

    def _pass(self, sequences: Sequence[Tokens], firsts: Sequence[int]) -> tuple[Tensor, list[int]]:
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
        return logits, [rows[node] for end in ends for node in end]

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
        index = self._indices(self.paths[-1][:kept] if kept else [])
        for layer in self.cache.layers:
            layer.keys, layer.values = layer.keys[:, :, index], layer.values[:, :, index]
        self.size, line = kept, line[:kept]
        # A long stem goes in pieces, which bounds the mask and the activations.
        stem = min(*firsts, *(common_length(sequences[0], tokens) for tokens in sequences))
        while stem - self.size > self.pass_tokens // 2:
            piece = sequences[0][self.size : min(stem, self.size + self.pass_tokens)]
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
        hidden, dtype = to_device(torch.from_numpy(~visible), self.device), self.network.dtype
        mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
        self.pass_start, self.size = self.size, self.size + len(new)
        return self._logits(
            [[token for token, _, _ in new]],
            wanted,
            attention_mask=mask[None, None],
            position_ids=self._indices([[depth for _, _, depth in new]]),
            use_cache=True,
            **{"cache" if "cache" in self.arguments else "past_key_values": self.cache},
        )
