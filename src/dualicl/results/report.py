"""The report as one HTML page with no script. Publishing puts the linked pictures inside it."""

from collections import Counter
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

#: In the order of the page: what needs a reader's attention comes first.
VERDICTS = ("fails", "inconclusive", "not_applicable", "holds")
TEMPLATE = Path(__file__).with_name("report.html")


def render(template: str, sections: list[dict[str, Any]], **heading: Any) -> str:
    """`heading` has the study's title, scale and seed, its notices and its failures."""
    counts = Counter(claim["verdict"] for section in sections for claim in section["claims"])
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return page.from_string(template).render(
        sections=sections, counts=counts, verdicts=VERDICTS, **heading
    )
