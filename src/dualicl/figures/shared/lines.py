"""Draws table rows as lines over k, and decides which difference gets colour and which dashes."""

from collections.abc import Callable, Collection
from itertools import combinations, cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from dualicl.core.records import Floats, Row
from dualicl.figures.shared import style, words
from dualicl.figures.shared.layout import Grid
from dualicl.figures.shared.limits import band_ends, column, in_frame
from dualicl.results.selection import Results, distinct, group_by

MAX_LEGEND_COLOURS = 12
MARKERS = "os^DvPX"
FILLS = ("none", "full", "left", "right", "top")
#: Lines coincide where they are within this share of the panel's height.
NEAR = 0.015
MARKERS_PER_LINE = 5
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
        self.measured = distinct(tables.read("curves"), "metric")
        #: Each line that `plot` has drawn, with its first row.
        self.drawn: list[tuple[Line2D, Row]] = []
        self.is_marked = False

        def swept(keys: list[str]) -> Factor:
            return Factor(
                lambda row: tuple(row[key] for key in keys),
                lambda at: words.point_label(dict(zip(keys, at, strict=True)), tables.swept),
            )

        # Where nothing else needs the dashes, only the key with the most values gets the colours.
        free_keys = sorted(free_keys, key=lambda key: -len(distinct(rows, key)))
        others = {(r["series"], r["metric"], r.get("shown_step")) for r in rows}
        splits = len(others) == 1 and len(set(map(swept(free_keys[1:]).of, rows))) <= len(FILLS)
        first = 1 if splits else len(free_keys)
        factors = {
            "step": Factor(
                lambda r: r.get("shown_step"), lambda s: f"Step {s:,}" if s else "Exact"
            ),
            "sweep": swept(free_keys[:first]),
            "rest of sweep": swept(free_keys[first:]),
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
        return list(group_by(rows, lambda row: (self.colour.of(row), self.mix(row))).values())

    def look(self, row: Row) -> dict[str, Any]:
        dashes = self.dashes[self.mix(row)]
        if not self.dashed and row["series"] in self.bounds:
            dashes = style.DASHES[1]
        shade = self.colour.of(row)
        chosen = self.chosen.get(shade) if self.colour_name == "series" else None
        look = {"color": chosen or self.colours.get(shade, "black"), "linestyle": dashes}
        if self.form == "dots":
            return look | self._dot(self.mix(row))
        return look | (WIDE if row["series"] in self.wide else {})

    def _dot(self, mix: tuple[Any, ...]) -> dict[str, Any]:
        marker = MARKERS[list(self.dashes).index(mix) % len(MARKERS)]
        return {"linestyle": "none", "marker": marker, "markersize": 4}

    def plot(self, axes: Any, x: Any, y: Any, row: Row, **look: Any) -> None:
        self.drawn.append((axes.plot(x, y, **look | self.look(row))[0], row))

    def _plain_lines(self) -> list[list[tuple[Line2D, Row]]]:
        """By panel. A wide line shows anyway, and snapshots are meant to converge."""
        if self.form == "dots" or self.colour_name == "step":
            return []
        plain = [(line, row) for line, row in self.drawn if row["series"] not in self.wide]
        return list(group_by(plain, lambda drawn: drawn[0].axes).values())

    def hides_a_line(self) -> bool:
        pairs = (pair for lines in self._plain_lines() for pair in combinations(lines, 2))
        return any(
            any(self.look(r)[key] == self.look(s)[key] for key in ("color", "linestyle"))
            and _coincide(a, b)
            for (a, r), (b, s) in pairs
        )

    def _marker(self, row: Row) -> dict[str, Any]:
        """A shape for each colour, and a fill for each dash pattern."""
        colour = self.look(row)["color"]
        known = style.COLOURS if colour in style.COLOURS else ()
        place = known.index(colour) if known else list(self.examples).index(self.colour.of(row))
        return {"marker": MARKERS[place % len(MARKERS)], **self._fill(self.mix(row))}

    def _fill(self, mix: tuple[Any, ...]) -> dict[str, Any]:
        fill = FILLS[list(self.dashes).index(mix) % len(FILLS)]
        return {"fillstyle": fill, "markersize": 4.2, "markeredgewidth": 0.9}

    def mark(self) -> None:
        """The lines of a panel take turns to mark their points, so that each shows."""
        for lines in self._plain_lines():
            self.is_marked = True
            for turn, (line, row) in enumerate(lines):
                line.set(**self._marker(row))
                points = np.flatnonzero(np.isfinite(line.get_ydata()))
                if self.form == "joined":  # each point needs its marker, so these are nested
                    line.set_markersize(8 - 4.5 * turn / max(len(lines) - 1, 1))
                elif len(points) > 1 and not line.get_markevery():
                    apart = -(-len(points) // (len(lines) * MARKERS_PER_LINE))
                    turns = points[turn * apart % len(points) :: len(lines) * apart]
                    line.set_markevery(turns.tolist())

    def _handle(self, value: Any) -> Line2D:
        row = self.examples[value]
        look = self.look(row)
        if any(line.get_marker() == "o" for line, r in self.drawn if self.colour.of(r) == value):
            look = {"marker": "o", "markersize": 3} | look
        if self.is_marked and row["series"] not in self.wide:
            look |= self._marker(row) | {"fillstyle": FILLS[0]}
        return Line2D([], [], label=self.colour.label(value), **look)

    def handles(self) -> list[Line2D]:
        shown = list(self.examples) if self.named else []
        handles = list(map(self._handle, shown[:: -(-len(shown) // MAX_LEGEND_COLOURS) or 1]))
        if not self.dashed:
            return handles
        for handle in handles:
            handle.set(**self._dot(next(iter(self.dashes))) if self.form == "dots" else {"ls": "-"})
        for mix, dashes in self.dashes.items():
            label = ", ".join(f.label(value) for f, value in zip(self.dashed, mix, strict=True))
            shade = style.GREY if self.named else self.look(self.first)["color"]
            look: Any = self._dot(mix) if self.form == "dots" else {"linestyle": dashes}
            look |= {"marker": "o", **self._fill(mix)} if self.is_marked else {}
            handles.append(Line2D([], [], label=label, color=shade, **look))
        return handles


def _coincide(a: Line2D, b: Line2D) -> bool:
    """At a third or more of the places where both are in view."""
    heights = [
        {round(x, 6): y for x, y in in_frame(line) if -NEAR < y < 1 + NEAR} for line in (a, b)
    ]
    gaps = [abs(y - heights[1][x]) for x, y in heights[0].items() if x in heights[1]]
    return bool(gaps) and sum(gap < NEAR for gap in gaps) >= max(len(gaps) / 3, min(len(gaps), 3))


def mark_coinciding(encodings: list[Encoding]) -> None:
    """Where one line hides another, all get markers, and so do those that share their legend."""
    hidden = [_legend(encoding) for encoding in encodings if encoding.hides_a_line()]
    for encoding in encodings:
        if _legend(encoding) in hidden:
            encoding.mark()


def share_colours(encodings: list[Encoding]) -> None:
    """Give a series, or a group, the same colour in every panel, if the palette has enough."""
    for name in ("series", "metric"):
        alike = [encoding for encoding in encodings if encoding.colour_name == name]
        alike.sort(key=lambda encoding: -len(encoding.colours))
        labels = list(dict.fromkeys(e.colour.label(value) for e in alike for value in e.colours))
        # A group keeps the colour of its number, also where earlier groups are not shown.
        groups = [f"Group {number}" for number in range(1, len(style.COLOURS) + 1)]
        last = max((groups.index(label) + 1 for label in labels if label in groups), default=0)
        labels = list(dict.fromkeys([*groups[:last], *labels]))
        for encoding in alike if len(labels) <= len(style.COLOURS) else ():
            for value in encoding.colours:
                encoding.colours[value] = style.COLOURS[labels.index(encoding.colour.label(value))]


def _legend(encoding: Encoding) -> tuple[Any, ...]:
    return encoding.title, *(handle.get_label() for handle in encoding.handles())


def legends_differ(encodings: list[Encoding]) -> bool:
    return len(set(map(_legend, encodings))) > 1


def add_legends(grid: Grid, encodings: list[Encoding]) -> None:
    """One legend if every block's is the same, and otherwise one for each."""
    blocks = enumerate(encodings) if legends_differ(encodings) else [(None, encodings[0])]
    for block, encoding in blocks:
        grid.add_legend(encoding.handles(), encoding.title, block)


def values_and_band(
    axes: Any, line: list[Row], among: list[Row], encoding: Encoding, band: str
) -> tuple[Floats, Floats, Floats]:
    """As they can be drawn on these axes, which also show the rows `among`."""
    value, log = column(line, "value"), axes.get_yscale() == "log"
    low, high = band_ends(line, band, log=log, measured=encoding.measured)
    if encoding.form == "lines" and band == "stderr":
        has_seeds = np.isfinite(column(line, "seed_min"))
        low = np.where(has_seeds, column(line, "seed_min"), low)
        high = np.where(has_seeds, column(line, "seed_max"), high)
    if log:
        # Zero has no place here, and a band that reached it would stretch the axis without end.
        value[value <= 0] = np.nan
        floor = min((row["value"] for row in among if row["value"] > 0), default=1) / 8
        low, high = np.maximum(low, floor), np.where(np.isnan(value), np.nan, high)
    return value, low, high


def draw_lines(axes: Any, rows: list[Row], encoding: Encoding, band: str) -> None:
    for line in encoding.lines(rows):
        k = column(line, "k")
        value, low, high = values_and_band(axes, line, rows, encoding, band)
        # A value without a neighbour would not show in a line.
        drawn = np.pad(np.isfinite(value), 1)
        alone = np.flatnonzero(drawn[1:-1] & ~drawn[:-2] & ~drawn[2:]).tolist()
        dots = {"marker": "o", "markersize": 3, "markevery": alone} if alone else {}
        encoding.plot(axes, k, value, line[0], **dots)
        colour = encoding.look(line[0])["color"]
        axes.fill_between(k, low, high, color=colour, alpha=0.2, linewidth=0)
