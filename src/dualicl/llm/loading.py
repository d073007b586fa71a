"""Loads a model with `transformers`, and finds out what it can be trusted with."""

import math
import os
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dualicl.core.errors import JobError
from dualicl.llm import hub, memory
from dualicl.llm.model import Model
from dualicl.llm.prefix_tree import PrefixTree, Tokens, Unshared, common_length, rotary_limit

#: Of ordinary words, since rounding is several times as large on tokens that a model hardly knows.
_PROBE_TEXT = "The cat sat on a mat while two dogs ran past old houses"
_PROBE_PLACES = ([0, 1, 2, 3, 4, 5], [0, 1, 2, 6, 7], [0, 1, 8, 9, 10, 11])
#: Of the logits' spread: rounding stays far below this, and a mask that is ignored far above.
_PROBE_TOLERANCE = {"float32": 1e-3, "bfloat16": 0.2, "float16": 0.05}


class Loaded(NamedTuple):
    network: Any
    tokenizer: Any
    #: The most tokens that a prompt may have.
    context: float
    #: The most for which `PrefixTree` gives what a plain pass would.
    shared_context: float


@lru_cache(maxsize=1)
def load(model: Model, place: torch.device) -> Loaded:
    # Or on a GPU, `transformers` would fetch code for some layers from the hub, and run it.
    os.environ["USE_HUB_KERNELS"] = "NO"
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    memory.require_room(model, place)  # by its name, before a long download
    folder = hub.files(model)
    memory.require_room(model, place)
    builder: Any = transformers.AutoModelForCausalLM
    safe = {"trust_remote_code": False}
    dtype = getattr(torch, model.precision)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safe)
        if not tokenizer("a b", add_special_tokens=False).input_ids:
            raise ValueError("it has no tokenizer")
        if model.untrained:
            config = transformers.AutoConfig.from_pretrained(folder, **safe)
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                network = builder.from_config(config, dtype=dtype, **safe).to(place)
        else:
            network, found = builder.from_pretrained(
                folder,
                dtype=dtype,
                device_map=place,
                use_safetensors=True,
                output_loading_info=True,
                **safe,
            )
            if found["missing_keys"]:  # which `transformers` would fill with random numbers
                raise ValueError(f"its weights lack {min(found['missing_keys'])}")
    except Exception as error:  # each file format fails with a class of its own
        cause = " ".join(str(error).split())[:300]
        raise JobError(f"cannot load {model.name} as a causal language model: {cause}") from None
    network.eval().requires_grad_(False)
    _replace_linear_layers(network)
    (words,) = encode(tokenizer, [_PROBE_TEXT])
    probe = [[words[place % len(words)] for place in places] for places in _PROBE_PLACES]
    if not _is_causal(network, model, probe):
        raise JobError(
            f"{model.name} is no causal language model: its prediction at a token depends on the "
            "tokens after it, as in BERT. Name one that writes from left to right"
        )
    config = network.config.get_text_config()
    own = getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)
    if not (own or model.context):
        raise JobError(f"{model.name} does not state its context; set the model's key 'context'")
    context = min(own or math.inf, model.context or math.inf)
    return Loaded(network, tokenizer, context, _shared_context(network, model, probe))


def _is_causal(network: Any, model: Model, probe: Sequence[Tokens]) -> bool:
    with torch.inference_mode():
        one, other = Unshared(network).read([probe[0], probe[2]], [0, 0]).chunk(2)
    shared = common_length(probe[0], probe[2])
    return not (one - other)[:shared].abs().max() > _PROBE_TOLERANCE[model.precision] * one.std()


def _shared_context(network: Any, model: Model, probe: Sequence[Tokens]) -> float:
    config = network.config.get_text_config()
    # GPT-Neo counts its window in places of the cache, and not in positions.
    if hasattr(config, "window_size") or not _passes_probe(network, model, probe):
        print(f"evaluate {model.title} cannot share prefixes, so it is slower", flush=True)
        return 0
    limits = [getattr(config, name, None) for name in ("sliding_window", "attention_chunk_size")]
    return min(filter(None, [*limits, rotary_limit(network)]), default=math.inf)


def _passes_probe(network: Any, model: Model, probe: Sequence[Tokens]) -> bool:
    firsts = [2] * len(probe)
    with torch.inference_mode():
        plain = Unshared(network).read(probe, firsts)
        try:
            tree = PrefixTree(network)
            tree.read(probe[:1], [4])
            shared = tree.read(probe, firsts)
        except (RuntimeError, ValueError, TypeError, AttributeError, LookupError):
            return False
    return bool((plain - shared).abs().max() <= _PROBE_TOLERANCE[model.precision] * plain.std())


def encode(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """A text is to be continued, so an end token that the tokenizer appends is taken off."""
    closing = _closing_tokens(tokenizer)
    return [tokens[: len(tokens) - closing] for tokens in tokenizer(texts).input_ids]


@lru_cache(maxsize=2)
def _closing_tokens(tokenizer: Any) -> int:
    last = tokenizer("a b", add_special_tokens=False).input_ids[-1]
    return tokenizer("a b").input_ids[::-1].index(last)


def _replace_linear_layers(network: Any) -> None:
    """Compute the last in float32: in bfloat16, logits come in steps of 1/8, and labels often tie.

    On a CPU, float32 layers go through oneDNN, twice as fast as torch's default on EPYC and Xeon.
    """
    head = network.get_output_embeddings()
    every = network.device.type == "cpu" and network.dtype == torch.float32
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and (every or layer is head):
            bias = None if layer.bias is None else layer.bias.float()
            forward = partial(_in_float32, weight=layer.weight.float(), bias=bias)
            layer.forward = forward  # type: ignore[method-assign]


def _in_float32(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    has_kernel = states.is_cpu and hasattr(torch.ops.mkldnn, "_linear_pointwise") and states.numel()
    if has_kernel and not torch.is_grad_enabled():  # it has no gradient
        return torch.ops.mkldnn._linear_pointwise(states.float(), weight, bias, "none", [], "")
    return torch.nn.functional.linear(states.float(), weight, bias)
