"""Unlabelled text, a line each: a public list by its name, or a user's file."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from dualicl.core.spec import Spec
from dualicl.datasets import formats
from dualicl.datasets.catalogue import LINES
from dualicl.datasets.loading import find, read_lines
from dualicl.readers.table_file import read_bytes
from dualicl.usercode.files import UserFile, user_file


class Lines(Spec):
    file: UserFile
    #: Its name in the catalogue, if it is a public list.
    name: str | None = None


@lru_cache(maxsize=4)
def read(lines: Lines) -> list[str]:
    path = Path(lines.file.location)
    raw = read_bytes(path)
    found = read_lines(lines.name, path, raw) if lines.name else formats.lines(raw)
    return list(dict.fromkeys(line.strip() for line in found))


def _named(given: Any, info: Any) -> Any:
    if info.context is None or isinstance(given, Lines):
        return given
    if isinstance(given, str) and given in LINES:
        return Lines(file=user_file(find(given, info.context.data)[0], None), name=given)
    return Lines(file=user_file(given, info.context))


AnyLines = Annotated[Lines, BeforeValidator(_named, json_schema_input_type=str)]
