"""The names of the report's files in ``results/``."""

PAGE, CLAIMS, MACROS = "report.html", "claims.parquet", "numbers.tex"
#: In an experiment's folder: all that the page says about it, and the records of its jobs.
SECTION, PROVENANCE = "section.json", "provenance.json"
SECTION_FORMAT = "section/1"
#: In a bundle, which has no store: a folder for each trained model.
WEIGHTS = "weights"


def table_path(name: str, suffix: str) -> str:
    return f"tables/{name}.{suffix}"
