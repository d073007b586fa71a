"""Settles ``precision: auto``: bfloat16 where the device has it and it agrees with float32."""

import gc

import torch

from dualicl.llm import hub, loading, memory
from dualicl.llm.loading import encode
from dualicl.llm.model import Model
from dualicl.llm.prefix_tree import Unshared
from dualicl.llm.requests import PrecisionCheck, Reply
from dualicl.nn.precision import has_bfloat16

#: Of the mean KL from float32's distribution of the next token to bfloat16's, in nats.
MOST_DIVERGENCE = 0.005


def choose(model: Model, check: PrecisionCheck, place: torch.device) -> Reply:
    """The `precision`, and the `reason` for it."""
    full, half = (model.model_copy(update={"precision": p}) for p in ("float32", "bfloat16"))
    memory.require_room(half, place)
    hub.files(model)  # which tell its size
    if not memory.fits(full, place):
        return {"precision": "bfloat16", "reason": "unchecked, as float32 does not fit in memory"}
    if not has_bfloat16(place):
        return {"precision": "float32", "reason": "the device has no bfloat16 arithmetic"}
    exact, rounded = (_next_tokens(each, check.text, place) for each in (full, half))
    nats = float((exact.exp() * (exact - rounded)).sum(dim=-1).mean())
    return {
        "precision": "bfloat16" if nats <= MOST_DIVERGENCE else "float32",
        "reason": f"bfloat16 is {nats:.2g} nats a token from float32, and may be {MOST_DIVERGENCE}",
    }


def _next_tokens(model: Model, text: str, place: torch.device) -> torch.Tensor:
    loading.load.cache_clear()  # so that the two are never in memory together
    gc.collect()
    loaded = loading.load(model, place)
    tokens = encode(loaded.tokenizer, [text])[0][: int(loaded.context)]
    with torch.inference_mode():
        logits = Unshared(loaded.network).read([tokens], [len(tokens) // 8])
    return logits.log_softmax(dim=-1)
