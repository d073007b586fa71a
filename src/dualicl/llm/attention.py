"""Looks inside a model's attention at the last token of each query, while it scores options."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dualicl.core.errors import JobError
from dualicl.llm.local import Scored, log_probabilities
from dualicl.llm.prefix_tree import PrefixTree

_RECORDING = "dualicl_recording"


class Observation(NamedTuple):
    #: Of each option, per token.
    scores: list[float]
    #: What each layer's attention adds to the residual stream: (layers, width).
    outputs: Tensor
    #: Before the softmax, to each of the query's own tokens: (layers, heads, tokens).
    attention: Tensor


class _Layer(NamedTuple):
    query: Tensor  # (heads, new tokens, size)
    key: Tensor  # (key heads, all tokens, size)
    outputs: list[Tensor]


@contextmanager
def _recording(network: Any) -> Iterator[dict[Any, _Layer]]:
    """Each attention module's latest pass. Queries and keys are as rotated by their positions."""
    from transformers import AttentionInterface
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    layers: dict[Any, _Layer] = {}

    def attend(module: Any, query: Tensor, key: Tensor, *rest: Any, **options: Any) -> Any:
        layers[module] = _Layer(query[0], key[0], [])
        return sdpa_attention_forward(module, query, key, *rest, **options)

    def note_output(module: Any, _: Any, output: Any) -> None:
        if module in layers:
            layers[module].outputs.append(output[0][0])

    AttentionInterface.register(_RECORDING, attend)
    usual = network.config._attn_implementation
    hooks = [module.register_forward_hook(note_output) for module in network.modules()]
    network.set_attn_implementation(_RECORDING)
    try:
        yield layers
    finally:
        network.set_attn_implementation(usual)
        for hook in hooks:
            hook.remove()


def observe(
    network: Any, queries: Sequence[Sequence[Scored]], own: Sequence[int]
) -> list[Observation]:
    """Each query is its options as tokens; its context ends in `own` tokens that are its own."""
    tree, found = PrefixTree(network), {}
    with torch.inference_mode(), _recording(network) as layers:
        for batch in tree.batches([options[0].tokens for options in queries]):
            scored = [option for index in batch for option in queries[index]]
            values, first = log_probabilities(tree, scored), 0
            if not layers:
                raise JobError("this model's attention cannot be observed through transformers")
            for index in batch:
                path = tree.paths[first][: scored[first].start][-own[index] :]
                last, stop = path[-1] - tree.pass_start, first + len(queries[index])
                found[index] = Observation(
                    [sum(option) / len(option) for option in values[first:stop]],
                    torch.stack([layer.outputs[0][last] for layer in layers.values()]).float(),
                    torch.stack([_scores(layer, last, path) for layer in layers.values()]).float(),
                )
                first = stop
    return [found[index] for index in range(len(queries))]


def _scores(layer: _Layer, last: int, path: list[int]) -> Tensor:
    keys = layer.key[:, path].repeat_interleave(len(layer.query) // len(layer.key), dim=0)
    return (keys @ layer.query[:, last, :, None])[..., 0]
