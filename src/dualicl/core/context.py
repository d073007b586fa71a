"""What a spec may know about the rest of its study while it is being validated."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Scale = Literal["smoke", "laptop", "paper"]
SCALES: tuple[Scale, ...] = ("smoke", "laptop", "paper")
#: The default folder of data sets, beside the store.
DATASETS = Path("datasets")


@dataclass(frozen=True)
class Context:
    scale: Scale = "laptop"
    #: Relative paths start here: the study file's folder.
    folder: Path = Path()
    #: The experiment's world and prompt source, once they are validated.
    world: Any = None
    prompts: Any = None
    #: Holds a folder for each data set.
    data: Path = DATASETS
    #: The study's language model, as it is written.
    model: Any = None
