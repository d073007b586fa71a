"""Users' text stays text, in every form."""

import csv
import html
import re

import pytest

from dualicl.results.markup import as_csv, as_html, as_latex, as_markdown, as_plain

AWKWARD = r"<b>$5 & $6</b> 100% a_b|c \x {y} #1 ~^ *z* [l](m)"


def test_html_holds_the_text_and_no_tag():
    assert "<" not in as_html(AWKWARD) and html.unescape(as_html(AWKWARD)) == AWKWARD


def test_markdown_reads_back_as_the_text():
    escaped = as_markdown(AWKWARD)
    assert re.sub(r"\\(.)", r"\1", escaped) == AWKWARD
    assert not set(re.sub(r"\\.", "", escaped)) & set("<>|$*_[]&")


def test_latex_has_no_bare_special_sign():
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}", "", as_latex(AWKWARD + "\n\nδ"))
    assert rest.endswith(r" \ensuremath{\delta}")
    assert not set(rest.partition(r"\ensuremath")[0]) & set("\\&%$#_{}~^<>|\n")


def test_only_marked_mathematics_is_typeset():
    text = r"$a$ and \(\sigma_w < 1\)"
    assert as_html(text).startswith("$a$ and <math") and "<msub><mi>σ</mi>" in as_html(text)
    assert as_plain(text) == "$a$ and σ_w < 1"
    assert as_latex(text) == r"\$a\$ and \(\sigma_w < 1\)"
    assert as_markdown(text) == r"\$a\$ and $\sigma_w \lt  1$"


@pytest.mark.parametrize(
    "formula",
    [r"\text{<img src=x onerror=f()>}", r"\href{javascript:f()}{x}", r"\left(", r"x^^2 <script>"],
)
def test_a_formula_brings_no_tag_or_link_into_a_page(formula):
    page = as_html(rf"\({formula}\)")
    for tag in re.findall(r"<[^>]*>", page):
        assert re.fullmatch(r'</?(m[a-z]+|code)( (mathvariant|stretchy|width)="[\w.]*")*>', tag)


def test_a_spreadsheet_runs_no_cell():
    cells = ["=1+1", "@x", "+a", "-1.5e-7", -2.0, 'a,"b"']
    assert next(csv.reader([as_csv([cells])])) == [
        "'=1+1",
        "'@x",
        "'+a",
        "-1.5e-7",
        "-2.0",
        'a,"b"',
    ]
