r"""A user's text in HTML, LaTeX, Markdown and CSV. All stays text, but what is within \( \)."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from dualicl.results import latex

MATHEMATICS = re.compile(r"\\\((.+?)\\\)", re.DOTALL)
_SYMBOL = re.compile(r"([α-ω])_([^\W_])\b")
#: The attributes that shape a formula. No link, style or handler gets into a page.
_MATHML_ATTRIBUTES = ("mathvariant", "stretchy", "accent", "width", "linethickness")
#: A spreadsheet would run such text as a formula. A signed number is no formula.
FORMULA = r"(?s)^([=@\t\r]|[-+].*[^0-9.])"
_NUMBER = re.compile(r"-[\d.]+(e-?\d+)?")


def rewritten(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    parts = MATHEMATICS.split(text)
    return "".join((formula if index % 2 else words)(part) for index, part in enumerate(parts))


def one_line(text: str) -> str:
    """Without control characters, which a terminal would obey and TeX would refuse."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def with_subscripts(text: str) -> str:
    """For our own sentences, where σ_w is a symbol."""
    return rewritten(text, lambda part: _SYMBOL.sub(r"\\(\1_{\2}\\)", part), r"\({}\)".format)


def as_latex(text: str) -> str:
    return rewritten(one_line(text), latex.words, latex.formula)


def as_markdown(text: str) -> str:
    def words(part: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", part)

    def formula(part: str) -> str:
        for sign, name in ((r"\|", "Vert"), ("|", "vert"), ("<", "lt"), (">", "gt")):
            part = part.replace(sign, f"\\{name} ")
        return f"${part.strip()}$"

    return rewritten(one_line(text), words, formula)


def as_plain(text: str) -> str:
    r"""For a terminal or a spreadsheet: \(\sigma_{w}\) is σ_w."""
    letters = {name: letter for letter, name in latex.GREEK.items()}

    def formula(part: str) -> str:
        part = re.sub(r"\\([a-z]+)", lambda command: letters.get(command[1], command[0]), part)
        return re.sub(r"(?<=[_^])\{(\w)\}", r"\1", part)

    return rewritten(one_line(text), str, formula)


def as_html(text: str) -> str:
    """Formulas become MathML, which browsers typeset without a script or a download."""
    return rewritten(text, html.escape, _mathml)


def _mathml(formula: str) -> str:
    from latex2mathml.converter import convert_to_element

    try:
        return _serialised(convert_to_element(formula))
    except Exception:  # its errors share no base class
        return f"<code>{html.escape(formula)}</code>"


def _serialised(element: Element) -> str:
    kept = [(name, element.get(name)) for name in _MATHML_ATTRIBUTES]
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in kept if value)
    inner = html.escape(html.unescape(element.text or "")) + "".join(map(_serialised, element))
    tag = element.tag if re.fullmatch(r"m[a-z]+", element.tag) else "mrow"
    return f"<{tag}{attributes}>{inner}</{tag}>"


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    """Rows as CSV, the header first. Text that a spreadsheet would run gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return re.sub(FORMULA, r"'\1", value.replace("\r", "\n"))
