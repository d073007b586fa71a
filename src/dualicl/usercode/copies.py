"""Keeps a user's module beside the weights trained with it, so that later edits lose no model."""

import shutil
from contextlib import suppress
from pathlib import Path

from dualicl import store
from dualicl.core.context import Context
from dualicl.store.atomic import write_json
from dualicl.store.formats import check_format
from dualicl.usercode.code import UserCode, user_code
from dualicl.usercode.sources import package_root

FOLDER, INDEX, FORMAT = "code", "index.json", "code/1"


def keep_copy(code: UserCode, folder: Path) -> None:
    """Copy its file, and those that it imports, laid out so that the imports still work."""
    copies, original = folder / FOLDER, Path(code.location)
    first = original.relative_to(package_root(original))
    for name, path in code.sources.files.items():
        ending = "/__init__.py" if path.name == "__init__.py" else ".py"
        copy = copies / (first if path == original else name.replace(".", "/") + ending)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    target = f"{first.as_posix()}:{code.name}"
    write_json(copies / INDEX, {"format": FORMAT, "target": target, "folders": code.folders})


def kept_copy(folder: Path) -> UserCode:
    """The copy; or the original, which may read files that lie beside it, while it is the same."""
    copies = folder / FOLDER
    if not (copies / INDEX).is_file():
        raise ValueError(
            f"this model needs its module, which training left in the folder '{FOLDER}' beside "
            f"the weights; copy that to {copies}"
        )
    index = store.read_json(copies / INDEX)
    check_format(index.get("format"), FORMAT, copies / INDEX)
    copy = user_code(index["target"], Context(folder=copies))
    for place in index["folders"]:
        with suppress(ValueError):
            original = user_code(index["target"], Context(folder=Path(place)))
            if original.contents == copy.contents:
                return original
    return copy
