"""Keeps a user's module beside the weights trained with it, so that later edits lose no model."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dualicl import store
from dualicl.core.context import Context
from dualicl.core.spec import plain
from dualicl.store.atomic import write_json
from dualicl.store.formats import check_format
from dualicl.usercode.code import LiveCode, UserCode, user_code
from dualicl.usercode.files import UserFile, user_file
from dualicl.usercode.sources import package_root

FOLDER, INDEX, FORMAT = "code", "code.json", "code/1"


class Kept(NamedTuple):
    code: UserCode
    #: What it reads.
    depends: tuple[UserFile, ...]


def keep_copy(code: UserCode, depends: Sequence[UserFile], folder: Path) -> None:
    """Copy its file, those that it imports and those that it reads, each to its place."""
    if isinstance(code, LiveCode):
        return
    copies, original = folder / FOLDER, Path(code.location)
    root = package_root(original)
    places = {original: original.relative_to(root)}
    for name, path in code.sources.files.items():
        ending = "/__init__.py" if path.name == "__init__.py" else ".py"
        places.setdefault(path, Path(name.replace(".", "/") + ending))
    for path in (Path(os.path.normpath(file.location)) for file in depends):
        if path.is_file() and (path := path.parent.resolve() / path.name).is_relative_to(root):
            places[path] = path.relative_to(root)
    for path, place in places.items():
        (copies / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copies / place)
    target = f"{places[original].as_posix()}:{code.name}"
    index = {"format": FORMAT, "target": target, "folders": code.folders, "depends": plain(depends)}
    write_json(folder / INDEX, index | {"declared": code.declared})


def kept_copy(folder: Path) -> Kept:
    """The copy; or the original, which may read more files beside it, while nothing has changed."""
    copies = folder / FOLDER
    if not ((folder / INDEX).is_file() and copies.is_dir()):
        raise ValueError(
            f"this model needs its module, which training left beside the weights as '{FOLDER}' "
            f"and '{INDEX}'; copy both to {folder}. If it was trained in Python, give its class "
            "to load_model as network"
        )
    index = store.read_json(folder / INDEX)
    check_format(index.get("format"), FORMAT, folder / INDEX)
    depends = tuple(UserFile(**file) for file in index["depends"])
    declared = {"declared": index.get("declared", bool(depends))}
    copy = user_code(index["target"], Context(folder=copies)).model_copy(update=declared)
    for place in index["folders"]:
        with suppress(ValueError):
            original = user_code(index["target"], Context(folder=Path(place)))
            for file in depends:
                file.check_unchanged()
            if original.contents == copy.contents:
                return Kept(original.model_copy(update=declared), depends)
    return Kept(copy, (user_file(copies, None),))
