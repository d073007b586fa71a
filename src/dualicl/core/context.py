"""What a spec may know about the rest of its study while it is being validated."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

Scale = Literal["smoke", "laptop", "workstation", "paper"]
SCALES: tuple[Scale, ...] = ("smoke", "laptop", "workstation", "paper")
#: The default folder of data sets, beside the store.
DATASETS = Path("datasets")

Value = TypeVar("Value")


def for_scale(values: Mapping[str, Value], scale: Scale) -> Value:
    """A scale that is not listed takes `laptop`'s value."""
    return values[scale if scale in values else "laptop"]


@dataclass(frozen=True)
class Context:
    scale: Scale = "laptop"
    #: Relative paths start here: the study file's folder.
    folder: Path = Path()
    #: The experiment's world and prompt source, once they are validated.
    world: Any = None
    prompts: Any = None
    #: The predictor that the one in hand names under `init`.
    origin: Any = None
    #: Holds a folder for each data set.
    data: Path = DATASETS
    #: The study's language model, as it is written.
    model: Any = None
    #: Whether a predictor reads the prompts as text, which sets their default size and rounding.
    is_written_out: bool = False
