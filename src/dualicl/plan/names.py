"""Experiments and figures become folders and files, on any file system."""

import re
from collections.abc import Iterable

from dualicl.core.spec import BadKeyError

PLAIN_NAME = re.compile(r"\w([\w.-]{0,78}\w)?")
RESERVED = ("report.html", "claims.parquet", "numbers.tex", "incomplete.txt")


def check_file_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if not PLAIN_NAME.fullmatch(name) or len(name.encode()) > 160:
            raise ValueError(
                f"{name!r} is not a plain folder name: use up to 80 letters, digits and "
                "underscores, with '-' or '.' between them"
            )
        if name.casefold() in RESERVED:
            raise BadKeyError(name, "this name is taken by a file in results/")
        if (other := seen.setdefault(name.casefold(), name)) != name:
            raise BadKeyError(name, f"differs from '{other}' only in letter case")
