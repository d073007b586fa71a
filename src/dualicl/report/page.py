"""The report: one HTML page with no script, which holds its pictures and their data."""

import re
import struct
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dualicl.core.records import Row
from dualicl.report import findings, forms
from dualicl.report.layout import table_path
from dualicl.results.markup import as_html, with_subscripts
from dualicl.results.phrases import capitalised
from dualicl.results.rounding import Rounded

HERE = Path(__file__).parent
#: A larger file of data is linked to, beside the page.
MAX_EMBEDDED_BYTES = 2_000_000
#: A study with no more claims than this lists them on its first screen.
FEW_CLAIMS = 6
MAX_TABLE_ROWS = 200
#: A file of ``results/``, by its name there; None if it is absent.
Read = Callable[[str], bytes | None]


def render(page: Row, sections: Mapping[str, Row], read: Read, total: int) -> str:
    """`page` concerns the whole study, and `sections` those of its `total` experiments at hand."""
    options = page["options"]
    terms = {name: (re.escape(name), text) for name, text in options["terms"].items()}
    terms = yaml.safe_load((HERE / "terms.yaml").read_text(encoding="utf-8")) | terms
    shown = {name: _experiment(name, section, read, terms) for name, section in sections.items()}
    topics = [
        topic | {"experiments": own, "claims": [c for each in own for c in each["claims"]]}
        for topic in page["topics"]
        if (own := [shown[name] for name in topic["experiments"] if name in shown])
    ]
    claims = [claim for topic in topics for claim in topic["claims"]]
    figures = {f["path"]: f for t in topics for each in t["experiments"] for f in each["figures"]}
    used = {*options["terms"], *(term for each in shown.values() for term in each["terms"])}
    used |= set(_terms_in(page["description"], terms))

    templates = Environment(
        loader=FileSystemLoader(HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters |= {
        "text": lambda text: Markup(as_html(text)),
        "ours": lambda text: Markup(as_html(with_subscripts(text))),
        "number": lambda parts: forms.marked(parts and Rounded(*parts)),
        "scoped": findings.scoped,
        "tally": lambda claims: capitalised(findings.tally(claims)),
    }
    return templates.get_template("page.html").render(
        page,
        topics=topics,
        claims=claims,
        few_claims=len(claims) <= FEW_CLAIMS,
        findings=findings.summarise(claims, options, len(sections), total),
        counts=Counter(claim["outcome"] for claim in claims),
        outcomes={key: words[0] for key, words in findings.OUTCOMES.items()},
        headings=findings.headings(options),
        lead_figure=figures.get(options["figure"]) or next(iter(figures.values()), None),
        terms={name: text for name, (_, text) in terms.items() if name in used},
        max_rows=MAX_TABLE_ROWS,
    )


def _experiment(name: str, section: Row, read: Read, terms: Row) -> Row:
    claims = [
        claim | {"outcome": findings.outcome(claim), "sort": claim["about"], "of": name}
        for claim in section["claims"]
    ]
    figures = [
        figure
        | _picture(f"{name}/{figure['name']}", picture, read)
        | {"claims": [claim for claim in claims if claim["figure"] == figure["name"]]}
        for figure in section["figures"]
        if (picture := read(f"{name}/{figure['name']}.png"))
    ]
    drawn = {figure["name"] for figure in figures}
    tables = {
        stem: sheet
        | {"links": _downloads(read, [f"{name}/{table_path(stem, s)}" for s in forms.TABLE_FORMS])}
        for stem, sheet in section["tables"].items()
    }
    prose = [section["description"], *(figure["caption"] for figure in figures)]
    prose += [claim[key] for claim in claims for key in ("claim", "evidence")]
    return section | {
        "name": name,
        "title": section["title"] or capitalised(name.replace("_", " ")),
        "claims": claims,
        "figures": figures,
        "other_claims": [claim for claim in claims if claim["figure"] not in drawn],
        "tables": tables,
        "terms": list(_terms_in(" ".join(prose), terms)),
    }


def _picture(path: str, png: bytes, read: Read) -> Row:
    width, height = struct.unpack(">II", png[16:24])
    return {
        "path": path,
        "src": f"data:image/png;base64,{b64encode(png).decode()}",
        "width": width,
        "height": height,
        "links": _downloads(read, [f"{path}.csv"]),
    }


def _downloads(read: Read, paths: list[str]) -> list[Row]:
    found = []
    for path in paths:
        if (content := read(path)) is not None:
            is_small = len(content) <= MAX_EMBEDDED_BYTES
            kind = "csv" if path.endswith(".csv") else "plain"
            inside = is_small and f"data:text/{kind};base64,{b64encode(content).decode()}"
            found.append({"path": path, "inside": inside, "suffix": path.rpartition(".")[2]})
    return found


def _terms_in(text: str, terms: Mapping[str, Any]) -> Iterator[str]:
    return (name for name, (pattern, _) in terms.items() if re.search(pattern, text, re.IGNORECASE))
