"""A user's file as a parameter: a job's key follows its contents, and not where it lies."""

import hashlib
import time
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.context import Context
from dualicl.core.spec import Spec, Unkeyed, suggest
from dualicl.store.fingerprint import digest
from dualicl.usercode.folders import list_folder
from dualicl.usercode.stamps import Stamp

#: On the coarsest file systems, two writes this close may leave the same stamp.
CLOCK_TICK_NS = 2 * 10**9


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


def content_digest(path: Path, hidden: bool = True) -> str:
    """Of a file's bytes, or of all the files in a folder with their names."""
    try:
        if path.is_dir():
            listing = list_folder(path, hidden)
            files = {name: content_digest(file) for name, file in listing.files.items()}
            return digest(files | listing.aliases)
        if not path.is_file():
            raise ValueError(f"{path} is missing, or is not a regular file")
        stamp = Stamp.of(path.stat())
        settled = time.time_ns() - stamp.changed > CLOCK_TICK_NS
        return _file_digest(path, stamp) if settled else _file_digest.__wrapped__(path, stamp)
    except OSError as error:
        raise ValueError(f"cannot read {error.filename or path}: {error.strerror}") from None


@cache
def _file_digest(path: Path, stamp: Stamp) -> str:
    """`stamp` tells the cache of a change; a sweep asks for the same file at every point."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class UserFile(Spec):
    location: Annotated[str, Unkeyed]
    contents: str
    #: Whether a folder's hidden entries count.
    hidden: Annotated[bool, Unkeyed] = True

    def check_unchanged(self) -> None:
        if content_digest(Path(self.location), self.hidden) != self.contents:
            raise ValueError(
                f"{self.location} changed after this job was planned; run the study again"
            )


def user_file(given: Any, context: Context | None, hidden: bool = True) -> UserFile:
    if isinstance(given, UserFile) or (isinstance(given, dict) and context is None):
        return UserFile.model_validate(given)  # as a job's description stores it
    path = locate(given, context)
    return UserFile(location=str(path), contents=content_digest(path, hidden), hidden=hidden)


AnyFile = Annotated[
    UserFile,
    BeforeValidator(lambda given, info: user_file(given, info.context), json_schema_input_type=str),
]
