"""Draws table rows as lines over k, and decides which difference gets colour and which dashes."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from dualicl.core.records import Row
from dualicl.figures.shared import style, words
from dualicl.figures.shared.layout import Grid
from dualicl.results.selection import Results

#: Bands of standard errors are 95% intervals.
STANDARD_ERRORS = 1.96
MAX_LEGEND_COLOURS = 12
MARKERS = "os^Dv"
#: For a line that others lie on.
WIDE = {"linewidth": 4.5, "alpha": 0.4, "zorder": 1.9}


class Factor(NamedTuple):
    """Something that tells lines apart."""

    of: Callable[[Row], Any]
    label: Callable[[Any], str]


class Encoding:
    """A colour for each value of one factor, and a dash pattern for each mix of the others."""

    def __init__(
        self,
        rows: list[Row],
        tables: Results,
        free_keys: list[str],
        colour: str | None,
        wide: Collection[str] = (),
    ) -> None:
        self.wide = wide
        #: The legend follows how rows are drawn: as ``lines``, ``joined`` points or ``dots``.
        self.form = "lines"
        factors = {
            "step": Factor(
                lambda r: r.get("shown_step"), lambda s: f"Step {s:,}" if s else "Exact"
            ),
            "sweep": Factor(
                lambda row: tuple(row[key] for key in free_keys),
                lambda values: words.point_label(dict(zip(free_keys, values, strict=True))),
            ),
            "series": Factor(lambda row: row["series"], lambda s: words.series_label(tables, s)),
            "metric": Factor(lambda row: row["metric"], words.legend_label),
        }
        values = {name: list(dict.fromkeys(map(f.of, rows))) for name, f in factors.items()}
        varying = [name for name in factors if len(values[name]) > 1]
        self.labels = {
            s: words.typeset(a["label"]) for s, a in tables.series.items() if "label" in a
        }
        self.chosen = {s: a["colour"] for s, a in tables.series.items() if "colour" in a}
        if "series" in varying and self.chosen.keys() & set(values["series"]):
            colour = colour or "series"
        colour = colour or next(iter(varying), "series")
        self.colour = factors[colour]
        self.dashed = [factors[name] for name in varying if name != colour]
        shades = [value for value in values[colour] if value is not None]
        self.colours = dict(zip(shades, style.palette(len(shades), colour == "step"), strict=True))
        self.dashes = dict(zip(dict.fromkeys(map(self.mix, rows)), cycle(style.DASHES)))
        self.bounds = {name for name, about in tables.series.items() if about["role"] == "bound"}
        self.examples = {self.colour.of(row): row for row in rows}
        self.colour_name, self.first = colour, next(iter(rows), {})
        # A lone series needs no legend, unless its title says which recipe it is.
        lone = values["series"][0] if rows and "series" not in varying else None
        about = tables.series[lone] if lone else {"title": ""}
        noted = "label" in about or about["title"].endswith(")")
        self.title = factors["series"].label(lone) if noted and colour != "series" else None
        self.named = colour in varying or (colour == "series" and (noted or not self.dashed))

    def mix(self, row: Row) -> tuple[Any, ...]:
        return tuple(factor.of(row) for factor in self.dashed)

    def lines(self, rows: list[Row]) -> list[list[Row]]:
        """The rows that look alike, together."""
        lines = defaultdict(list)
        for row in rows:
            lines[self.colour.of(row), self.mix(row)].append(row)
        return list(lines.values())

    def look(self, row: Row) -> dict[str, Any]:
        dashes = self.dashes[self.mix(row)]
        if not self.dashed and row["series"] in self.bounds:
            dashes = style.DASHES[1]
        shade = self.colour.of(row)
        chosen = self.chosen.get(shade) if self.colour_name == "series" else None
        look = {"color": chosen or self.colours.get(shade, "black"), "linestyle": dashes}
        if self.form == "dots":
            return look | self._dot(self.mix(row))
        if self.form == "lines" and self.colour_name == "sweep" and len(self.colours) > 1:
            # Each line is thinner than the last, so that those which coincide all show.
            look["linewidth"] = 2.4 - 1.6 * list(self.colours).index(shade) / (
                len(self.colours) - 1
            )
        return look | (WIDE if row["series"] in self.wide else {})

    def _dot(self, mix: tuple[Any, ...]) -> dict[str, Any]:
        marker = MARKERS[list(self.dashes).index(mix) % len(MARKERS)]
        return {"linestyle": "none", "marker": marker, "markersize": 4}

    def handles(self) -> list[Line2D]:
        shown = list(self.examples) if self.named else []
        shown = shown[:: -(-len(shown) // MAX_LEGEND_COLOURS) or 1]
        handles = [
            Line2D([], [], label=self.colour.label(value), **self.look(self.examples[value]))
            for value in shown
        ]
        if not self.dashed:
            return handles
        for handle in handles:
            handle.set(**self._dot(next(iter(self.dashes))) if self.form == "dots" else {"ls": "-"})
        for mix, dashes in self.dashes.items():
            label = ", ".join(f.label(value) for f, value in zip(self.dashed, mix, strict=True))
            shade = style.GREY if self.named else self.look(self.first)["color"]
            look: Any = self._dot(mix) if self.form == "dots" else {"linestyle": dashes}
            handles.append(Line2D([], [], label=label, color=shade, **look))
        return handles


def share_colours(encodings: list[Encoding]) -> None:
    """Give a series, or a group, the same colour in every panel, if the palette has enough."""
    for name in ("series", "metric"):
        alike = [encoding for encoding in encodings if encoding.colour_name == name]
        # The fullest panel goes first, so that group 1 has the first colour.
        alike.sort(key=lambda encoding: -len(encoding.colours))
        labels = list(dict.fromkeys(e.colour.label(value) for e in alike for value in e.colours))
        for encoding in alike if len(labels) <= len(style.COLOURS) else ():
            for value in encoding.colours:
                encoding.colours[value] = style.COLOURS[labels.index(encoding.colour.label(value))]


def legends_differ(encodings: list[Encoding]) -> bool:
    return len({(e.title, *(handle.get_label() for handle in e.handles())) for e in encodings}) > 1


def add_legends(grid: Grid, encodings: list[Encoding]) -> None:
    """One legend if every block's is the same, and otherwise one for each."""
    blocks = enumerate(encodings) if legends_differ(encodings) else [(None, encodings[0])]
    for block, encoding in blocks:
        grid.add_legend(encoding.handles(), encoding.title, block)


def draw_lines(axes: Any, rows: list[Row], encoding: Encoding, band: str) -> None:
    for line in encoding.lines(rows):
        look = encoding.look(line[0])
        k, value, stderr, sd, low, high = (
            np.array([row[name] for row in line], dtype=float)
            for name in ("k", "value", "stderr", "sd", "seed_min", "seed_max")
        )
        spread = sd if band == "sd" else STANDARD_ERRORS * stderr
        if band == "sd" or np.isnan(low).all():
            low, high = value - spread, value + spread
        if axes.get_yscale() == "log":
            # Zero has no place here, and a band that reached it would stretch the axis without end.
            value[value <= 0] = np.nan
            low = np.maximum(low, min((r["value"] for r in rows if r["value"] > 0), default=1) / 2)
            high = np.where(np.isnan(value), np.nan, high)
        axes.plot(k, value, marker="o" if len(k) == 1 else "", markersize=3, **look)
        axes.fill_between(k, low, high, color=look["color"], alpha=0.2, linewidth=0)
