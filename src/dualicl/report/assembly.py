"""Makes the files that cover a whole study from those of its experiments, with no store."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dualicl.core.records import Row
from dualicl.report import forms, layout
from dualicl.report.findings import scoped
from dualicl.report.methods import methods
from dualicl.report.page import Read, render
from dualicl.results.rounding import Rounded
from dualicl.store import tables
from dualicl.store.formats import check_format


def experiments_of(page: Row) -> list[str]:
    return [name for topic in page["topics"] for name in topic["experiments"]]


def study_files(page: Row, read: Read) -> dict[str, bytes]:
    """Name -> contents."""
    sections = {}
    for name in experiments_of(page):
        if written := read(f"{name}/{layout.SECTION}"):
            section, records = json.loads(written), read(f"{name}/{layout.PROVENANCE}")
            check_format(section["format"], layout.SECTION_FORMAT, Path(name, layout.SECTION))
            made = methods(json.loads(records or "[]"))
            sections[name] = section | {"methods": made}

    claims = [
        claim | {"experiment": name}
        for name in sorted(sections, key=_natural)
        for claim in sorted(sections[name]["claims"], key=lambda claim: claim["name"])
    ]
    with TemporaryDirectory() as folder:
        tables.write(Path(folder), "claims", claims)
        files = {layout.CLAIMS: Path(folder, layout.CLAIMS).read_bytes()}
    if sections:
        numbers = {
            f"{name}/{key}": Rounded(*parts)
            for name, section in sections.items()
            for key, parts in section["numbers"].items()
        }
        verdicts = {f"{c['experiment']}/{c['name']}": scoped(c["verdict"], c) for c in claims}
        files[layout.MACROS] = forms.macros(numbers, verdicts).encode()
    return files | {layout.PAGE: render(page, sections, read, len(experiments_of(page))).encode()}


def _natural(name: str) -> list[Any]:
    """Sorts figure_4 before figure_10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
