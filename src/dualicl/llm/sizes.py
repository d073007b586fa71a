"""How many parameters a model has, without loading or downloading it."""

import math
import re
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

_GPT2_MILLIONS = {
    "distilgpt2": 82,
    "gpt2": 124,
    "gpt2-medium": 355,
    "gpt2-large": 774,
    "gpt2-xl": 1558,
}


def counted(folder: Path) -> int | None:
    """From the headers of its weights, if they are there and whole."""
    total = 0
    with suppress(SafetensorError, OSError):
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, framework="numpy") as file:
                names = file.keys()
                total += sum(math.prod(file.get_slice(name).get_shape()) for name in names)
        return total or None
    return None


def downloaded(name: str, revision: str) -> Path | None:
    """Its folder in the Hugging Face cache."""
    with suppress(ImportError, ValueError):
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, "config.json", revision=revision)
        return Path(config).parent if isinstance(config, str) else None
    return None


def stated(name: str) -> int | None:
    """In its name, such as 135M or 8x7B."""
    title = name.rpartition("/")[2]
    if found := re.search(r"(?i)(?:(\d+)x)?(\d+(?:\.\d+)?)([mb])(?![a-z])", title):
        unit = 10**6 if found[3].lower() == "m" else 10**9
        return math.ceil(int(found[1] or 1) * float(found[2]) * unit)
    return _GPT2_MILLIONS[title] * 10**6 if title in _GPT2_MILLIONS else None
