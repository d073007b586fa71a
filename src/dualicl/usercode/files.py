"""A user's file as a parameter: a job's key follows its contents, and not where it lies."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.spec import Spec, Unkeyed, suggest
from dualicl.store.fingerprint import digest

MAX_FOLDER_FILES = 10_000


def locate(given: object, context: Context | None) -> Path:
    """The existing file or folder that a study names, relative to the study file."""
    if not isinstance(given, str | Path) or not str(given).strip():
        raise ValueError(f"expected the path of a file, got {given!r}")
    folder = context.folder if context else Path()
    try:
        # The second spelling is that of a study written on Windows.
        for spelling in (str(given), str(given).replace("\\", "/")):
            path = (folder / Path(spelling).expanduser()).absolute()
            if path.exists():
                return path
        others = [other.name for other in path.parent.glob(f"*{path.suffix}")]
    except (OSError, RuntimeError) as error:
        raise ValueError(f"cannot look for {given}: {error}") from None
    hint = suggest(path.name, others)
    raise ValueError(f"there is no file {path}" + f"; {hint}" * hint.startswith("did"))


def content_digest(path: Path) -> str:
    """Of a file's bytes, or of all the files in a folder with their names."""
    try:
        if not path.is_dir():
            if not path.is_file():
                raise ValueError(f"{path} is missing, or is not a regular file")
            status = path.stat()
            return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        digests = {}
        for file in path.rglob("*"):
            name = file.relative_to(path)
            if file.is_file() and not any(p.startswith((".", "__pycache__")) for p in name.parts):
                digests[name.as_posix()] = content_digest(file)
            if len(digests) > MAX_FOLDER_FILES:
                raise ValueError(f"{path} is past the limit of {MAX_FOLDER_FILES:,} files")
        return digest(digests)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


@cache
def _file_digest(path: Path, *version: int) -> str:
    """`version` tells the cache of a change; a sweep asks for the same file at every point."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class UserFile(Spec):
    location: Annotated[str, Unkeyed]
    contents: str

    def check_unchanged(self) -> None:
        if content_digest(Path(self.location)) != self.contents:
            raise ValueError(
                f"{self.location} changed after this job was planned; run the study again"
            )


def user_file(given: Any, context: Context | None) -> UserFile:
    if isinstance(given, UserFile) or (isinstance(given, dict) and context is None):
        return UserFile.model_validate(given)  # as a job's description stores it
    path = locate(given, context)
    return UserFile(location=str(path), contents=content_digest(path))


AnyFile = Annotated[
    UserFile,
    BeforeValidator(lambda given, info: user_file(given, info.context), json_schema_input_type=str),
]
