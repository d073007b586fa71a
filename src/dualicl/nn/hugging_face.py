"""Our GPT-2's weights in Hugging Face's `GPT2Model`, for tools that are written for that class."""

from typing import Any

import torch


def as_gpt2(network: Any) -> Any:
    """A copy of its positions, blocks and last norm. It takes ``inputs_embeds``."""
    shape, backbone = network.shape, getattr(network, "backbone", None)
    is_plain = shape.backbone == "transformer" and shape.positions in ("learned", "sinusoidal")
    if not (backbone and shape.is_gpt2 and is_plain):
        raise ValueError(
            f"this network ({shape.name}, {shape.positions} positions) is no GPT-2; that needs "
            "recipe: gpt2 or paper, with attention and learned or sinusoidal positions"
        )
    from transformers import GPT2Config, GPT2Model

    parts = {"ln_f": [backbone.final_norm]}
    for i, block in enumerate(backbone.blocks):
        attention = block.attention
        parts |= {
            f"h.{i}.ln_1": [block.attention_norm],
            f"h.{i}.attn.c_attn": [attention.query, attention.key, attention.value],
            f"h.{i}.attn.c_proj": [attention.output],
            f"h.{i}.ln_2": [block.mlp_norm],
            f"h.{i}.mlp.c_fc": [block.mlp.up],
            f"h.{i}.mlp.c_proj": [block.mlp.down],
        }
    state = {"wpe.weight": backbone.positions, "wte.weight": torch.zeros(1, shape.width)}
    for name, layers in parts.items():
        state[f"{name}.weight"] = torch.cat([layer.weight for layer in layers]).t()
        state[f"{name}.bias"] = torch.cat([layer.bias for layer in layers])
    sizes = {"n_embd": shape.width, "n_head": shape.heads, "n_layer": shape.layers}
    sizes["n_inner"] = shape.hidden_width
    no_dropout = dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), 0)
    no_text = {"vocab_size": 1, "bos_token_id": 0, "eos_token_id": 0}
    keys: dict[str, Any] = sizes | no_dropout | no_text
    theirs: Any = GPT2Model(GPT2Config(n_positions=shape.tokens, **keys))
    theirs.load_state_dict(state)
    return theirs.to(backbone.positions.device).eval()
