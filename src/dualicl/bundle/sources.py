"""Copies a study and the user's files, with the command line's changes and with relative paths."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import yaml

from dualicl.bundle.places import Places, settled
from dualicl.bundle.privacy import is_private, without_paths
from dualicl.plan.study import Study
from dualicl.store.atomic import write_json, write_text
from dualicl.usercode.copies import INDEX
from dualicl.usercode.files import list_folder


def copy_study(study: Study, places: Places, folder: Path) -> None:
    """A file that needs no change keeps its comments and layout."""
    written = study.written
    # A checkpoint may be named by its folder.
    targets = {*places.named, *map(settled, written.documents)}
    targets |= {path.parent for path in places.named if path.suffix == ".safetensors"}
    for path, original in written.documents.items():
        names = [name for name in written.data["experiments"] if written.file_of(name) == path]
        data = dict(original)
        if settled(path) == places.main:
            data |= written.data | {"experiments": {}}
            data.pop("data", None)
        else:  # it may repeat a setting only with the main file's value
            data = {
                key: v for key, v in data.items() if key not in type(study.settings).model_fields
            }
        data["experiments"] = {name: written.data["experiments"][name] for name in names}
        data = {key: value for key, value in data.items() if value != {} or original.get(key) == {}}
        data = _relocated(data, settled(path), targets, places)
        target = folder / _place(settled(path), places)
        if data == original:
            copy_file(path, target)
        else:
            data.pop("define", None)
            write_text(
                target,
                yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100),
            )


class _Dumper(yaml.SafeDumper):
    """Lists on one line; and quotes around text such as 1e3, which we would read as a number."""


def _represent_list(dumper: Any, items: list[Any]) -> Any:
    is_flat = not any(isinstance(item, list | dict) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_flat)


def _represent_text(dumper: Any, text: str) -> Any:
    is_plain = text[:1].isalpha() and text.lower() not in ("true", "false", "null")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_Dumper.add_representer(list, _represent_list)
_Dumper.add_representer(str, _represent_text)


def _relocated(value: Any, file: Path, targets: set[Path], places: Places) -> Any:
    """`value` of the study file `file`, with each path leading to its place in the bundle."""
    if isinstance(value, dict):
        return {key: _relocated(item, file, targets, places) for key, item in value.items()}
    if isinstance(value, list):
        return [_relocated(item, file, targets, places) for item in value]
    if not isinstance(value, str) or "\0" in value:
        return value
    code, colon, name = value.rpartition(":")
    for given, rest in ((value, ""), (code, colon + name)):
        path = file.parent / os.path.expanduser(given.strip().replace("\\", "/"))  # noqa: PTH111 (never raises)
        if given and os.path.exists(path):  # noqa: PTH110 (a sentence is too long for a name)
            for found in {settled(path), path.resolve()} & targets:
                place = os.path.relpath(_place(found, places), _place(file, places).parent)
                return value if place == os.path.normpath(given) else place + rest
    return value


def copy_files(places: Places, folder: Path) -> list[str]:
    """Copy what the study reads, and return a sentence on each thing that is left out or moved."""
    left_out = [
        f"The language model in {_place(model, places)} is left out: put it there to rerun."
        for model in sorted(places.models)
    ]
    for named in sorted(places.named - places.models):
        listed = list_folder(named, hidden=True).files if named.is_dir() else {"": named}
        for name in listed:
            path = named / name
            place = _place(path, places)
            if places.is_data_set(path):
                left_out.append(
                    f"{Path(*place.parts[:2])} is left out, as a data set: put it there to rerun."
                )
            elif is_private(Path(name or named.name)):
                left_out.append(f"{place} is left out, as such files may hold keys.")
            elif path.name == INDEX:
                write_json(folder / place, without_paths(json.loads(path.read_bytes()), places))
            elif not (folder / place).exists():  # a study file may lie in a folder that is named
                copy_file(path, folder / place)
    for code, read in sorted(places.reading):
        new_code, new_read = _place(code, places), _place(read, places)
        if os.path.relpath(read, code.parent) != os.path.relpath(new_read, new_code.parent):
            left_out.append(
                f"Warning: {read.name} is now {new_read}. If {new_code} finds it by a path of its "
                "own, a rerun will fail: move it into the study's folder."
            )
    return list(dict.fromkeys(left_out))


def _place(path: Path, places: Places) -> Path:
    return places.of(path) or Path(path.name)


def copy_file(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)
