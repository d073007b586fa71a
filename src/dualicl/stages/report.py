"""Writes the page, and the table of claims, that cover the whole study."""

import re
from pathlib import Path
from typing import Any

from dualicl.results.report import render
from dualicl.results.selection import describe, select
from dualicl.stages.base import JobContext
from dualicl.store import tables
from dualicl.store.atomic import write_text


def run(job: JobContext) -> None:
    sections = []
    for name in sorted(job.params["sections"], key=_natural):
        section, claims_folder = job.params["sections"][name], job.inputs.get(f"{name} claims")
        claims = tables.read(claims_folder, "claims") if claims_folder else []
        sections.append(
            {
                "name": name,
                "description": section["description"],
                "settings": section["settings"],
                "figures": sorted(section["figures"].items(), key=lambda item: _natural(item[0])),
                "claims": [claim | {"experiment": name} for claim in claims],
                "summaries": _summaries(job.inputs[f"{name} table"]),
                "facts": _fact_tables(job.inputs[f"{name} table"]),
            }
        )
    tables.write(job.folder, "claims", [claim for s in sections for claim in s["claims"]])
    heading = {key: job.params[key] for key in ("title", "scale", "seed", "notices", "failures")}
    page = render(job.params["template"], sections, **heading)
    write_text(job.folder / "report.html", page)


def _natural(name: str) -> list[Any]:
    """Sorts figure_4 before figure_10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def _summaries(folder: Path) -> list[tuple[str, str]]:
    swept = tables.about(folder)["swept"]
    rows = select(tables.read(folder, "facts"), {"name": ["summary"]})
    return [(describe({key: row[key] for key in swept}), row["text"]) for row in rows]


def _fact_tables(folder: Path) -> dict[str, Any]:
    """For each series, a table with a row per fact and a column per point of the sweep."""
    about, found = tables.about(folder), dict[str, Any]()
    for row in tables.read(folder, "facts"):
        if row["name"] == "summary":
            continue
        heading = about["series"].get(row["series"], {"title": row["series"].capitalize()})["title"]
        table = found.setdefault(heading, {"columns": [], "rows": {}, "open": False})
        column = describe({key: row[key] for key in about["swept"]})
        table["columns"] = list(dict.fromkeys([*table["columns"], column]))
        table["open"] |= row["name"] == "failed condition"
        cells = table["rows"].setdefault(row["name"], {})
        text = row["text"] if row["text"] is not None else f"{row['value']:.6g}"
        text += f" ± {row['stderr']:.2g}" if row["stderr"] else ""
        cells[column] = f"{cells[column]}. {text}" if column in cells else text
    return found
