"""Writes tables as LaTeX, Markdown and CSV, and numbers as LaTeX macros."""

import re
from collections.abc import Mapping

from dualicl.report.table import Sheet
from dualicl.results.markup import as_latex, as_markdown, rewritten
from dualicl.results.rounding import Rounded
from dualicl.results.spreadsheet import as_csv

MACROS = r"""% Written by dualicl, and replaced by every run. \input it in the preamble, and write
% \Result{name} for a value with its standard error, \ResultValue{name} or \ResultError{name} for
% one of the two, and \Verdict{name} for a claim. The names are listed below.
\newcommand{\DualiclSet}[3]{\expandafter\def\csname dualicl:#1:\detokenize{#2}\endcsname{#3}}
\newcommand{\DualiclGet}[2]{\ifcsname dualicl:#1:\detokenize{#2}\endcsname
  \csname dualicl:#1:\detokenize{#2}\endcsname
  \else\PackageError{dualicl}{The results have nothing named \detokenize{#2}}{}\fi}
\newcommand{\Result}[1]{\ensuremath{\DualiclGet{both}{#1}}}
\newcommand{\ResultValue}[1]{\ensuremath{\DualiclGet{value}{#1}}}
\newcommand{\ResultError}[1]{\ensuremath{\DualiclGet{error}{#1}}}
\newcommand{\Verdict}[1]{\DualiclGet{verdict}{#1}}
\newcommand{\DualiclNumber}[4]{%
  \DualiclSet{both}{#1}{#2}\DualiclSet{value}{#1}{#3}\DualiclSet{error}{#1}{#4}}
"""


def latex_table(sheet: Sheet) -> str:
    def line(texts: list[str]) -> str:
        return " & ".join(texts) + r" \\"

    body = [
        line([*map(as_latex, names), *(f"${cell.latex()}$" if cell else "--" for cell in cells)])
        for names, cells in sheet.rows
    ]
    lines = [
        f"% {as_latex(sheet.title)}: means with their standard errors. It needs booktabs.",
        rf"\begin{{tabular}}{{{'l' * len(sheet.keys)}{'r' * len(sheet.columns)}}}",
        *(r"\toprule", line([as_latex(name) for name in (*sheet.keys, *sheet.columns)])),
        *(r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
    ]
    return "\n".join(lines) + "\n"


def markdown_table(sheet: Sheet) -> str:
    rows = [
        [as_markdown(name) for name in (*sheet.keys, *sheet.columns)],
        [":--"] * len(sheet.keys) + ["--:"] * len(sheet.columns),
        *(
            [*map(as_markdown, names), *(str(cell or "–") for cell in cells)]
            for names, cells in sheet.rows
        ),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def csv_table(sheet: Sheet) -> str:
    """Each column of means is followed by one of their standard errors."""

    def plain(names: list[str]) -> list[str]:
        return [rewritten(name, str, lambda part: re.sub("[{}]", "", part)) for name in names]

    header = [text for name in plain(sheet.columns) for text in (name, f"{name} stderr")]
    rows = (
        [*plain(names), *(text for cell in cells for text in (cell.cells() if cell else ("", "")))]
        for names, cells in sheet.rows
    )
    return as_csv([[*plain(sheet.keys), *header], *rows])


TABLE_FORMS = {"tex": latex_table, "md": markdown_table, "csv": csv_table}


def macro_name(name: str) -> str:
    """With the code, in brackets, of any character that TeX could not take."""
    return re.sub(r"[^A-Za-z0-9_.=/+-]", lambda sign: f"({ord(sign[0]):X})", name)


def macros(numbers: Mapping[str, Rounded], verdicts: Mapping[str, str]) -> str:
    lines = [
        rf"\DualiclNumber{{{macro_name(name)}}}"
        + "".join(f"{{{part.latex()}}}" for part in (number, *_apart(number)))
        for name, number in numbers.items()
    ]
    lines += [
        rf"\DualiclSet{{verdict}}{{{macro_name(name)}}}{{{verdict.replace('_', ' ')}}}"
        for name, verdict in verdicts.items()
    ]
    return MACROS + "\n".join(lines) + "\n"


def _apart(number: Rounded) -> tuple[Rounded, Rounded]:
    error = Rounded(number.error, "", number.power) if number.error else Rounded("0")
    return number._replace(error=""), error
