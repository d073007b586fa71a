"""What a weights file says about itself, read without torch."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from dualicl.formats import check_format
from dualicl.nn.architecture import Architecture
from dualicl.records import Signature

FORMAT = "model/1"


class Header(NamedTuple):
    shape: Architecture
    #: How it was trained: the recipe, the world, the seeds and the step.
    training: dict[str, Any]

    def metadata(self) -> dict[str, str]:
        shape = self.shape._asdict() | {"signature": self.shape.signature._asdict()}
        about = {"format": FORMAT, "architecture": shape, "training": self.training}
        # One key, since safetensors writes several in a random order and equal runs would differ.
        return {"dualicl": json.dumps(about, sort_keys=True)}


def read_header(path: Path) -> Header:
    try:
        with safe_open(path, framework="numpy") as file:
            about = json.loads((file.metadata() or {}).get("dualicl", "{}"))
    except (SafetensorError, OSError) as error:
        raise ValueError(
            f"{path} is not a whole safetensors file ({error}); pickled weights are never loaded"
        ) from None
    check_format(about.get("format"), FORMAT, path)
    shape = about["architecture"] | {"signature": Signature(**about["architecture"]["signature"])}
    return Header(Architecture(**shape), about["training"])
