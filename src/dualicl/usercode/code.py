"""``target: file.py:name``: finds, fingerprints, imports and calls a user's Python code."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, reduce
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.core.spec import SourceText, Spec, Unkeyed
from dualicl.usercode.files import locate
from dualicl.usercode.sources import Sources, check_defined, package_root, read_sources


class UserCodeError(JobError, ValueError):
    """A user's code misbehaved. It is one message, whether a job or the planner called it."""


class UserCode(Spec):
    location: Annotated[str, Unkeyed]
    #: Where its imports are looked for.
    folders: Annotated[tuple[str, ...], Unkeyed]
    name: str
    contents: Annotated[str, SourceText]
    #: Its path from the study, if it looks at ``__file__``: two copies may then read other data.
    place: str = ""

    def __str__(self) -> str:
        return f"{Path(self.location).name}:{self.name}"

    @cached_property
    def sources(self) -> Sources:
        return read_sources(Path(self.location), [Path(folder) for folder in self.folders])

    def modules(self) -> tuple[str, ...]:
        return self.sources.our_modules()

    def check_unchanged(self) -> None:
        now = read_sources(Path(self.location), [Path(folder) for folder in self.folders])
        if now.digest() != self.contents:
            raise ValueError(
                f"{self.location}, or a file that it imports, changed after this job was planned; "
                "run the study again"
            )

    @cached_property
    def _loaded(self) -> dict[str, ModuleType]:
        return {}

    @contextmanager
    def running(self, action: str = "") -> Iterator[None]:
        """Run the user's code in the block, and turn its failure into one message.

        Its folders and modules are visible only meanwhile, since another model's folder, or a
        library of ours, may have a module of the same name.
        """
        files = self.sources.files
        packages = {name.partition(".")[0] for name in files}
        own = {*files, *packages, *self._loaded} - sys.modules.keys()
        sys.modules.update({name: self._loaded[name] for name in own & self._loaded.keys()})
        sys.path[:0] = self.folders
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [frame for frame in frames if Path(frame.filename) in files.values()]
            place = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
            cause = f"{type(error).__name__}{place}: {error}"
            raise UserCodeError(f"{self}{action} raised {cause}") from error
        finally:
            self._loaded.update({name: sys.modules.pop(name) for name in own & sys.modules.keys()})
            for folder in self.folders:
                with suppress(ValueError):
                    sys.path.remove(folder)

    def load(self) -> Any:
        """Run the file, and return the object that is named."""
        for path in self.sources.files.values():
            # Python trusts bytecode if the source's size and second are the same as before.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(path))).unlink()
        importlib.invalidate_caches()
        name = next(iter(self.sources.files))
        name = name if name not in sys.modules else f"{name}_{self.contents[:8]}"
        spec: Any = importlib.util.spec_from_file_location(name, self.location)
        module = self._loaded[name] = importlib.util.module_from_spec(spec)
        with self.running(", on import,"):
            spec.loader.exec_module(module)
            found = reduce(getattr, self.name.split("."), module)
        if not callable(found):
            raise UserCodeError(f"{self} is a {type(found).__name__}, which cannot be called")
        try:
            self.check_unchanged()  # after the import, so that no edit can slip in between
        except ValueError as error:
            raise UserCodeError(error) from None
        return found


def user_code(given: Any, context: Context | None) -> UserCode:
    if isinstance(given, UserCode) or (isinstance(given, dict) and context is None):
        return UserCode.model_validate(given)  # as a job's description stores it
    file, _, name = (part.strip() for part in str(given).rpartition(":"))
    if not (file.endswith(".py") and all(part.isidentifier() for part in name.split("."))):
        raise ValueError(f"write it as file.py:name, such as my_model.py:predict, not {given!r}")
    path = locate(file, context).resolve()
    study = (context.folder if context else Path()).resolve()
    folders = list(dict.fromkeys([path.parent, package_root(path), study]))
    sources = read_sources(path, folders)
    check_defined(next(iter(sources.trees.values())), name.partition(".")[0], path)
    return UserCode(
        location=str(path),
        folders=tuple(map(str, folders)),
        name=name,
        contents=sources.digest(),
        place=os.path.relpath(path, study) if sources.uses_own_path() else "",
    )


AnyCode = Annotated[
    UserCode,
    BeforeValidator(lambda given, info: user_code(given, info.context), json_schema_input_type=str),
]
