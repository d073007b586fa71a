"""A user's code, as ``file.py:name`` or as a live object: finds, fingerprints and calls it."""

import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.core.spec import Spec, Unkeyed, specs_within
from dualicl.usercode.files import locate
from dualicl.usercode.imports import Imports
from dualicl.usercode.sources import (
    Sources,
    check_defined,
    package_root,
    read_sources,
    written_signature,
)


class UserCodeError(JobError, ValueError):
    """A user's code misbehaved. It is one message, whether a job or the planner called it."""


class UserCode(Spec):
    location: Annotated[str, Unkeyed]
    #: Where its imports are looked for.
    folders: Annotated[tuple[str, ...], Unkeyed]
    name: str
    contents: str
    #: Its path from the study, if it looks at ``__file__``: two copies may then read other data.
    place: str = ""
    #: Whether the study gives its `depends`, and so vouches for the reads that cannot be seen.
    declared: Annotated[bool, Unkeyed] = False

    def __str__(self) -> str:
        return f"{Path(self.location).name}:{self.name}"

    @cached_property
    def sources(self) -> Sources:
        return read_sources(Path(self.location), [Path(folder) for folder in self.folders])

    def modules(self) -> tuple[str, ...]:
        return self.sources.our_modules()

    @property
    def signature(self) -> inspect.Signature | None:
        """None where only running the file can tell."""
        return written_signature(next(iter(self.sources.trees.values())), self.name)

    def declare(self) -> None:
        """For the model that holds it, while that is validated."""
        self.__dict__["declared"] = True

    def check_unchanged(self) -> None:
        now = read_sources(Path(self.location), [Path(folder) for folder in self.folders])
        if now.digest() != self.contents:
            raise ValueError(
                f"{self.location}, or a file that it imports, changed after this job was planned; "
                "run the study again"
            )

    @cached_property
    def _imports(self) -> Imports:
        return Imports(self.folders, list(self.sources.files))

    @cached_property
    def _directory(self) -> "_OwnDirectory":
        return _OwnDirectory()

    @contextmanager
    def running(self, action: str = "") -> Iterator[None]:
        """Run the user's code in the block, and turn its failure into one message.

        Its modules, `sys.path`, and a working directory that it chose, hold only meanwhile.
        """
        files = self.sources.files
        now_running.append(self)
        try:
            with self._imports.visible(), self._directory.entered():
                yield
        except UserCodeError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [frame for frame in frames if Path(frame.filename) in files.values()]
            place = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
            cause = f"{type(error).__name__}{place}: {error}"
            raise UserCodeError(f"{self}{action} raised {cause}") from error
        finally:
            now_running.pop()

    def load(self) -> Any:
        """Run the file, and return the object that is named."""
        importlib.invalidate_caches()
        name = next(iter(self.sources.files))
        name = name if name not in sys.modules else f"{name}_{self.contents[:8]}"
        spec: Any = importlib.util.spec_from_file_location(name, self.location)
        module = self._imports.modules[name] = importlib.util.module_from_spec(spec)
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


class LiveCode(UserCode):
    """An object that was handed to the API. It runs as it is, and no store keeps its results."""

    _object: Any = None

    @classmethod
    def of(cls, given: Any, name: str = "") -> "LiveCode":
        named = getattr(given, "func", given)  # a partial has no name
        name = name or getattr(named, "__name__", type(named).__name__)
        code = cls(location="", folders=(), name=name, contents=f"object {id(given)}")
        code._object = given
        return code

    def __str__(self) -> str:
        return self.name

    def modules(self) -> tuple[str, ...]:
        return ()

    @property
    def signature(self) -> inspect.Signature | None:
        return signature_of(self._object)

    @contextmanager
    def running(self, action: str = "") -> Iterator[None]:
        yield

    def load(self) -> Any:
        return self._object


def signature_of(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (ValueError, TypeError):  # it is compiled
        return None


now_running: list[UserCode] = []


def codes_within(value: Any) -> list[UserCode]:
    return [spec for spec in specs_within(value) if isinstance(spec, UserCode)]


class _OwnDirectory:
    """Lets code call `os.chdir`, and find itself there next time, without moving us."""

    def __init__(self) -> None:
        self.chosen: Path | None = None

    @contextmanager
    def entered(self) -> Iterator[None]:
        ours = Path.cwd()
        if self.chosen and self.chosen.is_dir():
            os.chdir(self.chosen)
        try:
            yield
        finally:
            with suppress(FileNotFoundError):  # it went to a temporary folder
                self.chosen = None if Path.cwd() == ours else Path.cwd()
            os.chdir(ours)


def user_code(given: Any, context: Context | None) -> UserCode:
    if isinstance(given, UserCode) or (isinstance(given, dict) and context is None):
        return UserCode.model_validate(given)  # as a job's description stores it
    if callable(given):
        return LiveCode.of(given)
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
