"""What a recipe's keys are where a study leaves them out."""

import math
from typing import Any

from dualicl.core.context import Context, for_scale
from dualicl.core.records import Signature
from dualicl.core.spec import parse_integer

Keys = dict[str, Any]

_V1: Keys = {"layers": 2, "width": 32, "heads": 1, "batch_size": 128, "lr": 0.02, "weight_decay": 0}
_V1 |= {"optimizer": "muon"}
FAST_V1: dict[str, Keys] = {
    "smoke": _V1 | {"steps": 30, "batch_size": 32},
    "laptop": _V1 | {"steps": 2500},
    "paper": _V1 | {"steps": 30_000, "width": 64, "batch_size": 256, "lr": 0.01},
}
_FAST: Keys = {"layers": 3, "heads": 1, "lr": 0.03, "weight_decay": 0, "optimizer": "muon"}
#: The steps, the examples in a step, the least width, and the width for each number of an input.
Sizes = tuple[int, int, int, float]
FAST: dict[str, Sizes] = {
    "smoke": (30, 1024, 32, 0),
    "laptop": (1100, 5120, 32, 1),
    "workstation": (4000, 5120, 32, 1.5),
    "paper": (30_000, 16_384, 32, 2),
}
_GPT2: Keys = _FAST | {"heads": 4, "lr": 0.012}
GPT2: dict[str, Sizes] = {
    "smoke": (30, 512, 32, 0),
    "laptop": (4500, 1536, 64, 2.5),
    "workstation": (6500, 1536, 64, 2.5),
    "paper": (30_000, 8192, 128, 4),
}
SPARE_WIDTH, MOST_INPUTS = 16, 80
LEAST_BATCH, SHORTEST_CONTEXT, DEFAULT_CONTEXT = 16, 8, 32
_PAPER: Keys = {"layers": 10, "width": 1024, "heads": 8, "batch_size": 256, "lr": 1e-5}
_PAPER |= {"weight_decay": 1e-5, "steps": 30_000, "optimizer": "adamw"}
PAPER: dict[str, Keys] = {
    "smoke": _PAPER | {"steps": 30, "layers": 2, "width": 32, "batch_size": 16},
    "laptop": _PAPER,
}
_LINEAR: Keys = {"layers": 1, "heads": 1, "lr": 1e-3, "weight_decay": 0, "optimizer": "adam"}
LINEAR_ATTENTION: dict[str, Keys] = {
    "smoke": _LINEAR | {"steps": 30, "batch_size": 32},
    "laptop": _LINEAR | {"steps": 5000, "batch_size": 256},
    "paper": _LINEAR | {"steps": 5000, "batch_size": 2048},
}
#: Muon's rate suits our initialisation, and AdamW's suits most.
USERS_OPTIMISER: Keys = {"optimizer": "adamw", "lr": 0.01}
#: Planning does not run a user's module, so its cost is taken to be that of a network this size.
USERS_SIZE: Keys = {"layers": 2, "width": 64, "heads": 1}


def with_defaults(values: Keys, context: Context | None) -> Keys:
    """Outside a study, the sizes are those for few dimensions at `laptop` scale."""
    scale = context.scale if context else "laptop"
    signature = context.world.signature if context else Signature(1)
    if values.get("backbone") == "linear_attention":
        width = signature.d + 1 if context else 1
        return {"recipe": "paper", "width": width, **for_scale(LINEAR_ATTENTION, scale), **values}
    users = values.get("module") is not None
    name = values.get("recipe", "paper" if scale == "paper" and not users else "fast")
    if name == "paper":
        defaults = for_scale(PAPER, scale)
    elif name == "gpt2":
        defaults = _GPT2 | _sizes(GPT2[scale], values, signature)
        defaults["start"] = "paired" if signature.d and can_pair(values) else "random"
    elif name == "fast_v1" or values.get("backbone") in ("lstm", "rnn") or not signature.d:
        defaults = for_scale(FAST_V1, scale)  # `fast` has no network of its own for these
    else:
        defaults = _FAST | _sizes(FAST[scale], values, signature)
    if users:
        defaults = defaults | USERS_SIZE | (USERS_OPTIMISER if name != "paper" else {})
    return {"recipe": name, **defaults, **values}


def can_pair(values: Keys) -> bool:
    needed = {"backbone": "transformer", "positions": "learned", "encoder": None, "module": None}
    return values["recipe"] == "gpt2" and all(values.get(k, v) == v for k, v in needed.items())


def _sizes(rule: Sizes, values: Keys, signature: Signature) -> Keys:
    steps, examples, least_width, width_per_input = rule
    inputs = min(signature.d * (signature.input_classes or 1), MOST_INPUTS)
    needed = max(least_width, SPARE_WIDTH + width_per_input * inputs)
    # Any number of heads that divides the least width divides every width.
    unit = math.lcm(8, math.gcd(least_width, _given(values, "heads", 1)))
    length = max(SHORTEST_CONTEXT, _given(values, "context", DEFAULT_CONTEXT))
    return {
        "steps": steps,
        "width": unit * math.ceil(needed / unit),
        "batch_size": max(LEAST_BATCH, examples // length),
    }


def _given(values: Keys, key: str, default: int) -> int:
    """A value that is no count is refused later, under its own key."""
    try:
        return max(1, parse_integer(values.get(key, default)))
    except ValueError:
        return default
