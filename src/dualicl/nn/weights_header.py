"""What a weights file says about itself, read without torch."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from dualicl.core.records import Signature
from dualicl.nn.architecture import Architecture
from dualicl.store.formats import check_format

FORMAT = "model/2"
#: One key holds it all, since safetensors writes several in a random order.
KEY = "dualicl"


class Header(NamedTuple):
    shape: Architecture
    #: How it was trained: the recipe, the world, the seeds and the step.
    training: dict[str, Any]

    def about(self) -> dict[str, Any]:
        shape = self.shape._asdict() | {
            "signature": self.shape.signature._asdict(),
            "arguments": dict(self.shape.arguments),
        }
        return {"format": FORMAT, "architecture": shape, "training": self.training}


def read_about(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise ValueError(
            f"{path} is not a whole safetensors file ({error}); pickled weights are never loaded"
        ) from None
    # A `resume/1` file may have its format as a key of its own.
    return json.loads(metadata[KEY]) if KEY in metadata else metadata


def read_header(path: Path) -> Header:
    about = read_about(path)
    check_format(about.get("format"), FORMAT, path)
    shape = about["architecture"] | {"signature": Signature(**about["architecture"]["signature"])}
    if about["format"] == "model/1" and shape["style"] == "fast":
        shape["style"] = "fast_v1"
    return Header(Architecture(**shape), about["training"])
