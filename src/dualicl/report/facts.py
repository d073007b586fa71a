"""An experiment's facts, the numbers and sentences that do not depend on k, laid out for a page."""

from typing import Any

from dualicl.results.phrases import place_name
from dualicl.results.rounding import rounded
from dualicl.results.selection import Results, select


def summaries(results: Results) -> list[tuple[str, str]]:
    """Each place in the sweep, and what was found there."""
    rows = select(results.read("facts"), {"name": ["summary"]})
    return [(place_name({key: row[key] for key in results.swept}), row["text"]) for row in rows]


def fact_tables(results: Results) -> dict[str, Any]:
    """For each series, a table with a row per fact and a column per point of the sweep."""
    found: dict[str, Any] = {}
    for row in results.read("facts"):
        if row["name"] == "summary":
            continue
        heading = results.series.get(row["series"], {"title": row["series"].capitalize()})["title"]
        table = found.setdefault(heading, {"columns": [], "rows": {}})
        column = place_name({key: row[key] for key in results.swept})
        table["columns"] = list(dict.fromkeys([*table["columns"], column]))
        cells = table["rows"].setdefault(row["name"].replace("_", " "), {})
        text = row["text"] if row["text"] is not None else rounded(row["value"], row["stderr"], 6)
        cells[column] = f"{cells[column]}. {text}" if column in cells else str(text)
    return found
