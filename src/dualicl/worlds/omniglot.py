"""Chan et al.'s sequences of Omniglot characters (Lake et al., 2015), as rows of pixels."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError, MissingData
from dualicl.core.records import Array, Floats
from dualicl.core.spec import BadKeyError, Count, NonEmpty, NonNegative
from dualicl.readers.omniglot_zips import list_characters, read_drawings
from dualicl.usercode.files import AnyFile, UserFile
from dualicl.worlds.shared.classes import MAX_CLASSES, ClassWorld

SOURCE = "images_background.zip and images_evaluation.zip from github.com/brendenlake/omniglot"
#: Four quarter turns, each with and without a flip.
POSES = 8


@lru_cache(maxsize=4)
def _drawing_counts(archives: tuple[UserFile, ...]) -> list[int]:
    """Of each character. A sweep asks at every point."""
    paths = [Path(archive.location) for archive in archives]
    return [len(names) for _, names in list_characters(paths)]


class Omniglot(ClassWorld):
    kind: Literal["omniglot"] = "omniglot"
    #: The zips of github.com/brendenlake/omniglot. A character in two of them counts once.
    #: By default, every ``omniglot/images_*.zip`` in the study's `data`.
    archives: Annotated[tuple[AnyFile, ...], NonEmpty]
    held_out: Count = Field(10, ge=2, le=MAX_CLASSES)
    #: Whether each flip and quarter turn of a character is a class of its own. No pose of a
    #: held-out character is trained on.
    augment: bool = False
    #: How many of a character's drawings are used.
    drawings: Count = 20
    #: The standard deviation of noise on each pixel, where ink is 1 and paper 0.
    noise: NonNegative = 0.0
    #: The pixels along each side of an image.
    side: Count = Field(105, le=105)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and "archives" not in values:
            folder = context.data / "omniglot"
            values["archives"] = sorted(folder.absolute().glob("images_*.zip"))
            if not values["archives"]:
                raise MissingData(f"Omniglot is missing: put {SOURCE} in {folder}.")
        return values

    @model_validator(mode="after")
    def _check_against_files(self, info: Any) -> Self:
        if info.context is None and not all(path.exists() for path in self.paths):
            return self  # a stored training's world, whose zips have moved since
        characters = _drawing_counts(self.archives)
        if (fewest := min(characters)) < self.drawings:
            raise BadKeyError("drawings", f"is {self.drawings}, but a character has only {fewest}")
        needed = sum(-(-count // self.poses) for count in (self.classes, self.held_out))
        if needed > len(characters):
            raise (MissingData if info.context else ValueError)(
                f"{self.classes:,} classes and {self.held_out} held out take {needed:,} Omniglot "
                f"characters, but the zips in {self.paths[0].parent} hold {len(characters):,}; "
                f"the full set, of 1,623, is {SOURCE}."
            )
        return self

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(Path(archive.location) for archive in self.archives)

    @property
    def poses(self) -> int:
        return POSES if self.augment else 1

    @property
    def item_size(self) -> int:
        return self.side**2

    def items(self, draws: Draws, classes: Array) -> Floats:
        try:
            images = read_drawings(self.paths, self.drawings, self.side)
        except ValueError as error:
            raise JobError(str(error)) from None
        # Held-out classes count from the other end, so that no pose of theirs is trained on.
        place = np.where(classes < self.classes, classes, self.classes - 1 - classes)
        order = Draws(self.seed, Stream.WORLD).generator.permutation(len(images))
        character = order[place // self.poses]
        chosen = images[character, draws.generator.integers(self.drawings, size=classes.shape)]
        for pose in range(1, self.poses):
            posed = place % self.poses == pose
            turned = np.rot90(chosen[posed], pose % 4, axes=(1, 2))
            chosen[posed] = turned[:, ::-1] if pose >= 4 else turned
        pixels = chosen.reshape(*classes.shape, -1) / 255
        return pixels + self.noise * draws.normal(*pixels.shape) if self.noise else pixels
