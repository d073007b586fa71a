"""Reads a study file together with the files that it includes, which add their experiments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dualicl.core.context import Context
from dualicl.core.errors import StudyError
from dualicl.core.spec import BadKeyError, suggest
from dualicl.plan.messages import located, within
from dualicl.plan.names import check_file_names
from dualicl.plan.yaml_file import MAX_BYTES, MAX_VALUES, Document, read_yaml
from dualicl.results.phrases import capitalised
from dualicl.results.selection import one_or_many
from dualicl.usercode.files import locate

FORMAT = 1
MAX_FILES = 200
#: What any file may hold. An included file's title and description head its part of the report.
OWN_KEYS = ("experiments", "include", "define", "format", "title", "description")
#: These may name folders, so the same words in two files need not mean the same.
PATH_KEYS = ("data", "model")


@dataclass
class WrittenStudy:
    #: The main file's keys, with the experiments of every file and no ``include``.
    data: dict[str, Any]
    #: Dotted key path -> file and line.
    places: dict[str, str]
    #: Every file, the main one first, with its count of values.
    files: dict[Path, int] = field(default_factory=dict)
    #: Every file as it is written, by the path through which it was reached.
    documents: dict[Path, dict[str, Any]] = field(default_factory=dict)

    def topics(self) -> list[dict[str, Any]]:
        """The report's parts: one for each included file, and then the main file's experiments."""
        main, *included = self.documents.items()
        found = [
            {
                "title": str(data.get("title") or capitalised(path.stem.replace("_", " "))),
                "description": str(data.get("description") or "").strip(),
                "experiments": list(data.get("experiments") or ()),
            }
            for path, data in included
        ]
        title = "Other experiments" if included else "Experiments"
        own = [name for name in self.data["experiments"] if self.file_of(name) == main[0]]
        return [*found, {"title": title, "description": "", "experiments": own}]

    def file_of(self, experiment: str) -> Path:
        """One that the command line adds counts as the main file's."""
        found = (p for p, d in self.documents.items() if experiment in (d.get("experiments") or ()))
        return next(found, next(iter(self.documents)))


def read_with_includes(path: Path, defaults: Mapping[str, Any]) -> WrittenStudy:
    """`defaults` has each key that holds for the whole study, with its default value."""
    main = _read_file(path)
    study = WrittenStudy(main.data | {"experiments": {}}, dict(main.places))
    study.data.pop("include", None)
    settings = {key: main.data.get(key, default) for key, default in defaults.items()}
    _add(study, main, [path], settings)
    return study


def _read_file(path: Path) -> Document:
    document = read_yaml(path)
    data = document.data
    if not isinstance(data, dict):
        raise StudyError(f"{path} is not a study: it needs the key 'experiments'")
    # Before the keys are checked, since a later format may have keys that this one lacks.
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        cause = f"this release reads up to format {FORMAT}: upgrade dualicl"
        raise StudyError(f"{document.places.get('format', path)}: format: {cause}")
    return document


def _add(study: WrittenStudy, file: Document, chain: list[Path], settings: dict[str, Any]) -> None:
    """`chain` leads from the main file to this one."""
    path = chain[-1]
    study.files[path.resolve()], study.documents[path] = file.values, file.data
    with located(str(path), file.places):
        _check_size(study.files)
        _check_keys(file.data, settings, chain)
        with within("experiments"):
            _add_experiments(study, file, path)
        included = file.data.get("include")
        for given in () if included is None else one_or_many(included):
            with within("include"):
                other = _find(given, chain)
            if other.resolve() not in study.files:
                _add(study, _read_file(other), [*chain, other], settings)


def _check_size(files: dict[Path, int]) -> None:
    for size, limit, unit in (
        (len(files), MAX_FILES, "files"),
        (sum(file.stat().st_size for file in files if file.is_file()), MAX_BYTES, "bytes"),
        (sum(files.values()), MAX_VALUES, "values"),
    ):
        if size > limit:
            raise ValueError(f"with this file, the study is past the limit of {limit:,} {unit}")


def _check_keys(data: dict[str, Any], settings: dict[str, Any], chain: list[Path]) -> None:
    for key in (key for key in data if key not in OWN_KEYS):
        if key not in settings:
            raise BadKeyError(key, f"unknown key; {suggest(key, {*settings, *OWN_KEYS})}")
        if len(chain) > 1 and (key in PATH_KEYS or data[key] != settings[key]):
            raise BadKeyError(
                key,
                f"holds for the whole study, so an included file may not set it; use {chain[0]}",
            )
    if "experiments" not in data and "include" not in data:
        raise BadKeyError("experiments", "missing; this key or 'include' is required")


def _add_experiments(study: WrittenStudy, file: Document, path: Path) -> None:
    experiments = file.data.get("experiments")
    if not isinstance(experiments, dict | None):
        raise ValueError(f"must be keys and values, got {experiments!r}")
    places = {key: place for key, place in file.places.items() if key.startswith("experiments.")}
    for name, experiment in (experiments or {}).items():
        key = f"experiments.{name}"
        if name in study.data["experiments"]:
            raise BadKeyError(name, f"duplicate experiment, first in {study.places[key]}")
        places.setdefault(key, str(path))  # one that came by a merge has no line
        study.data["experiments"][name] = experiment
    check_file_names(study.data["experiments"])
    study.places |= places


def _find(given: object, chain: list[Path]) -> Path:
    try:
        path = locate(given, Context(folder=chain[-1].parent))
    except ValueError as error:
        hint = "; `dualicl init --from NAME` copies a shipped study with the files that it includes"
        raise ValueError(str(error) + ("" if "did you mean" in str(error) else hint)) from None
    if path.resolve() in [file.resolve() for file in chain]:
        names = " → ".join(file.name for file in (*chain, path))
        raise ValueError(f"the files include each other in a cycle: {names}")
    if path.is_dir():
        raise ValueError(f"{path} is a folder; list its files")
    return path
