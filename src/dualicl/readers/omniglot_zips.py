"""Omniglot as its authors publish it: zips of ``<set>/<alphabet>/<character>/<drawing>.png``."""

import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np

from dualicl.core.records import Array

#: A zip, and the names of one character's drawings in it.
Character = tuple[Path, list[str]]


def list_characters(archives: Sequence[Path]) -> list[Character]:
    """Each character once, in the order of names: the small sets share two alphabets."""
    found: dict[tuple[str, ...], Character] = {}
    for path in archives:
        try:
            with zipfile.ZipFile(path) as archive:
                names = sorted(archive.namelist())
        except (zipfile.BadZipFile, OSError) as error:
            raise ValueError(f"cannot read {path}: {error}") from None
        drawings = defaultdict(list)
        for name in map(PurePosixPath, names):
            if name.suffix == ".png" and len(name.parts) >= 3 and not name.name.startswith("."):
                drawings[name.parts[-3:-1]].append(str(name))
        if not drawings:
            raise ValueError(f"{path} has no files named <alphabet>/<character>/<drawing>.png")
        found = {key: (path, own) for key, own in drawings.items()} | found
    return [found[key] for key in sorted(found)]


@lru_cache(maxsize=2)
def read_drawings(archives: tuple[Path, ...], drawings: int, side: int) -> Array:
    """(characters, drawings, side, side) bytes, in which 255 is ink."""
    from PIL import Image

    characters = list_characters(archives)
    images = np.empty((len(characters), drawings, side, side), np.uint8)
    with ExitStack() as stack:
        opened = {path: stack.enter_context(zipfile.ZipFile(path)) for path in archives}
        for row, (path, names) in zip(images, characters, strict=True):
            for place, name in enumerate(names[:drawings]):
                try:
                    with opened[path].open(name) as file:
                        grey = Image.open(file).convert("L")
                except (zipfile.BadZipFile, OSError) as error:
                    raise ValueError(f"cannot read {name} in {path}: {error}") from None
                row[place] = 255 - np.asarray(grey.resize((side, side), Image.Resampling.BOX))
    return images
