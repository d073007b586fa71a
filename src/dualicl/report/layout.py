"""The names of the report's files in ``results/``."""

from typing import Any

PAGE, CLAIMS, MACROS = "report.html", "claims.parquet", "numbers.tex"
#: Says that a run has not finished, or what failed.
NOTICE = "INCOMPLETE.txt"
#: In an experiment's folder: all that the page says about it, and the records of its jobs.
SECTION, PROVENANCE = "section.json", "provenance.json"
SECTION_FORMAT = "section/1"
#: In a bundle, which has no store: a folder for each trained model.
WEIGHTS = "weights"


def table_path(name: str, suffix: str) -> str:
    return f"tables/{name}.{suffix}"


def section_of(outline: dict[str, Any], content: dict[str, Any]) -> dict[str, Any]:
    """What the study says about an experiment, with what its job `report` found."""
    judged = {claim["name"]: claim for claim in content["claims"]}
    claims = [judged[claim["name"]] | claim for claim in outline["claims"]]
    return {"format": SECTION_FORMAT, **content, **outline, "claims": claims}
