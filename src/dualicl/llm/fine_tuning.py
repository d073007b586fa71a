"""Dai et al.'s comparison of in-context learning with fine-tuning on the same demonstrations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dualicl.core.errors import JobError
from dualicl.llm.attention import Observation, observe
from dualicl.llm.loading import Loaded, encode
from dualicl.llm.local import tokenise
from dualicl.llm.prefix_tree import common_length
from dualicl.llm.requests import Comparison, Reply


def keys_and_values(network: Any) -> list[tuple[Tensor, slice]]:
    """The key and value projections, each with the part of its last axis that is theirs."""
    found = []
    for name, weights in network.named_parameters():
        owner = name.split(".")[-2] if "." in name else ""
        if owner in ("k_proj", "v_proj"):
            found.append((weights, slice(None)))
        elif owner == "c_attn" and network.config.model_type == "gpt2":  # query, key, value
            found.append((weights, slice(weights.shape[-1] // 3, None)))
    if not found:
        raise JobError(
            f"cannot tell the key and value projections of a {network.config.model_type} model; "
            "GPT-2 and models with k_proj and v_proj work"
        )
    return found


@contextmanager
def fine_tuned(network: Any, examples: Sequence[Sequence[int]], lr: float) -> Iterator[None]:
    """One epoch of plain SGD, an example a step, on all its tokens. It is undone afterwards."""
    parts = keys_and_values(network)
    tensors = [weights for weights, _ in parts]
    originals = [weights.detach().clone() for weights in tensors]
    try:
        for weights in tensors:
            weights.requires_grad_(True)
        for tokens in (tokens for tokens in examples if len(tokens) > 1):
            row = torch.tensor(tokens, device=network.device)
            logits = network(row[None, :-1], use_cache=False).logits[0]
            gradients = torch.autograd.grad(F.cross_entropy(logits.float(), row[1:]), tensors)
            with torch.no_grad():
                for (weights, part), gradient in zip(parts, gradients, strict=True):
                    weights[..., part] -= lr * gradient[..., part]
        yield
    finally:
        for weights, original in zip(tensors, originals, strict=True):
            weights.requires_grad_(False).copy_(original)


def similarities(
    zero_shot: Observation, in_context: Observation, tuned: Observation, generator: torch.Generator
) -> dict[str, float]:
    """SimAOU and SimAM with their baselines, as means over layers and heads."""
    start = F.normalize(zero_shot.outputs, dim=-1)
    by_context, by_tuning = (F.normalize(o.outputs, dim=-1) - start for o in (in_context, tuned))
    at_random = torch.rand(by_context.shape, generator=generator).to(by_context)
    pairs = {
        "sim_aou": (by_context, by_tuning),
        "sim_aou_random": (by_context, at_random),
        "sim_am": (in_context.attention, tuned.attention),
        "sim_am_before": (in_context.attention, zero_shot.attention),
    }
    return {name: float(F.cosine_similarity(a, b, dim=-1).mean()) for name, (a, b) in pairs.items()}


def compare(loaded: Loaded, request: Comparison) -> Reply | None:
    """For each query, the options' scores in the three settings, and the similarities."""
    network, tokenizer = loaded.network, loaded.tokenizer
    alone = [tokenise(tokenizer, options) for options in request.queries]
    after = [
        tokenise(tokenizer, [o._replace(context=request.preamble + o.context) for o in options])
        for options in request.queries
    ]
    length = max(len(option.tokens) for options in after for option in options)
    if length > loaded.context:
        return None
    if length > loaded.shared_context:
        raise JobError("this model's attention can be observed only where it can share prefixes")
    own = [
        max(1, common_length(a.tokens[: a.start][::-1], b.tokens[: b.start][::-1]))
        for (a, *_), (b, *_) in zip(alone, after, strict=True)
    ]
    zero_shot, in_context = observe(network, alone, own), observe(network, after, own)
    with fine_tuned(network, encode(tokenizer, list(request.examples)), request.lr):
        tuned = observe(network, alone, own)
    if not all(torch.tensor(observation.scores).isfinite().all() for observation in tuned):
        raise JobError(f"fine-tuning diverged; try a smaller lr than {request.lr:g}")
    generator = torch.Generator().manual_seed(request.seed)
    queries = [
        {"scores": [observation.scores for observation in three], **similarities(*three, generator)}
        for three in zip(zero_shot, in_context, tuned, strict=True)
    ]
    return {"queries": queries, "length": length}
