"""A table of values at one k: a row per swept point and series, and a column per metric."""

from textwrap import fill
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from dualicl.core.errors import JobError
from dualicl.core.records import Floats, Row
from dualicl.core.spec import BadKeyError, Natural, Spec
from dualicl.figures.base import Figure, in_panels
from dualicl.figures.shared.words import literal, own_label, point_label, series_label
from dualicl.results.rounding import rounded
from dualicl.results.selection import Catalogue, Names, Results, distinct, matching_metrics, select

CELL_INCHES = (0.68, 0.36)
#: Below this, a squared difference is rounding, and would stretch the colour scale without end.
SMALLEST_SHADED = 1e-12


class Panel(Spec):
    """One table of a matrix."""

    #: Names or patterns, in the order of the columns.
    metric: Annotated[Names, Field(min_length=1)]
    #: By default, every series that has one of the metrics.
    series: Names = ()
    #: By default, the last k at which they are measured.
    k: Natural | None = None
    #: Its title.
    label: str = ""
    #: What the columns are.
    across: str = ""
    #: The scale of the shading.
    colours: Literal["log", "linear"] = "log"
    #: Outline the least value of each row.
    mark_least: bool = False


class Matrix(Figure):
    kind: Literal["matrix"] = "matrix"
    #: The tables, from the top.
    panels: Annotated[tuple[Panel, ...], Field(min_length=1, max_length=8)]

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        if self.columns:
            raise BadKeyError(
                "columns", "a matrix has its metrics as columns, and its sweep as rows"
            )
        for number, panel in enumerate(self.panels, start=1):
            catalogue.check_series(f"panels[{number}].series", panel.series)
            catalogue.check_metrics(f"panels[{number}].metric", panel.metric, panel.series)

    def shows(self, series: str, metric: str) -> bool:
        return in_panels(self.panels, series, metric)

    def data(self, tables: Results) -> list[Row]:
        return [r for panel in self.panels for r in _panel_rows(panel, self.rows(tables, "curves"))]

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import fitting, style

        shown = [_panel_rows(panel, self.rows(tables, "curves")) for panel in self.panels]
        cells = [_cells(rows, _row_labels(rows, tables)) for rows in shown]
        zoom = style.font_size(self.style) / style.FONT_SIZE
        width, height = (zoom * inches for inches in CELL_INCHES)
        margin = 0.3 + 0.06 * zoom * max(len(label) for each in cells for label in each.down)
        natural = max(margin + width * max(len(each.across) for each in cells), 4.6)
        whole = self.style.width or natural
        margin = margin if whole >= natural else min(margin, whole / 3)
        # Columns that do not fit go on below.
        most = max(1, int((whole - margin) / width + 0.3))
        parts = [
            (index, columns)
            for index, each in enumerate(cells)
            for columns in np.array_split(range(len(each.across)), -(-len(each.across) // most))
        ]
        heights = [len(cells[index].down) for index, _ in parts]
        figure = style.new_figure(
            whole, self.style.height or height * sum(heights) + 0.85 * len(parts)
        )
        grid = list(figure.subplots(len(parts), squeeze=False, height_ratios=heights)[:, 0])
        for axes, (index, columns) in zip(grid, parts, strict=True):
            panel, rows = self.panels[index], shown[index]
            alike = zip(self.panels, shown, strict=True)
            scale = [r["value"] for p, each in alike if p.colours == panel.colours for r in each]
            _draw_cells(axes, panel, cells[index], columns, scale, style.small_size(self.style))
            ticks = axes.get_yticklabels()
            size = fitting.size_for_scripts(cells[index].down, self.style) or ticks[0].get_size()
            ticks[0].set_fontsize(size)
            down = [fitting.wrapped(label, ticks[0], margin) for label in cells[index].down]
            axes.set_yticks(range(len(down)), down, fontsize=size)
            lines = max(label.count("\n") + 1 for label in down)
            height = max(height, 1.25 * lines * size / 72)
            series = distinct(rows, "series")
            whose = f"{series_label(tables, series[0])}, " if len(series) == 1 else ""
            title = f"{own_label(panel.label)}\n{whose}$k$ = {rows[0]['k']}"
            axes.set_title(title.strip() if columns[0] == 0 else "")
        tallest = max(heights)
        fitting.fit(figure, grid, self.style, height * tallest, sum(heights) / tallest)
        return figure


class Cells(NamedTuple):
    down: list[str]
    across: list[str]
    values: Floats
    errors: Floats


def _panel_rows(panel: Panel, curves: list[Row]) -> list[Row]:
    series = list(panel.series) or distinct(curves, "series")
    metrics = matching_metrics(curves, panel.metric)
    rows = select(curves, {"series": series, "metric": metrics})
    k = max(distinct(rows, "k"), default=0) if panel.k is None else panel.k
    if not (rows := select(rows, {"k": [k]})):
        raise JobError(f"{', '.join(panel.metric)} has no values at k = {k}")
    return sorted(rows, key=lambda r: (series.index(r["series"]), metrics.index(r["metric"])))


def _row_labels(rows: list[Row], tables: Results) -> list[str]:
    keys = [key for key in tables.swept if len(distinct(rows, key)) > 1]
    several = len(distinct(rows, "series")) > 1
    parts = (
        (
            series_label(tables, row["series"]) if several else "",
            point_label({key: row[key] for key in keys}),
        )
        for row in rows
    )
    return [", ".join(filter(None, each)) for each in parts]


def _column_labels(metrics: list[str]) -> list[str]:
    """Each name without the words that all of them begin with, on two lines if it is long."""
    words = [name.split("_") for name in metrics]
    while len(words) > 1 and all(len(each) > 1 and each[0] == words[0][0] for each in words):
        words = [each[1:] for each in words]
    return [literal(fill(" ".join(each), 10, break_long_words=False)) for each in words]


def _cells(rows: list[Row], labels: list[str]) -> Cells:
    down = list(dict.fromkeys(labels))
    # The fullest row gives the order of the columns: a predictor has no gap to itself.
    fullest = max(down, key=labels.count)
    ordered = [row for row, label in zip(rows, labels, strict=True) if label == fullest]
    metrics = distinct(ordered + rows, "metric")
    values, errors = np.full((2, len(down), len(metrics)), np.nan)
    for row, label in zip(rows, labels, strict=True):
        cell = down.index(label), metrics.index(row["metric"])
        values[cell], errors[cell] = row["value"], row["stderr"]
    return Cells(down, _column_labels(metrics), values, errors)


def _draw_cells(
    axes: Any, panel: Panel, cells: Cells, columns: Any, scale: list[float], size: float
) -> None:
    """The colours span the values in `scale`, so that panels can be compared."""
    from matplotlib.patches import Rectangle

    from dualicl.figures.shared.style import CATEGORIES, COLOURS

    values, errors = cells.values[:, columns], cells.errors[:, columns]
    shades, span = (
        np.log10(np.maximum(part, SMALLEST_SHADED)) if panel.colours == "log" else part
        for part in (values, np.array(scale))
    )
    image = axes.imshow(shades, "Blues", vmin=span.min(), vmax=span.max(), aspect="auto", alpha=0.9)
    for i, j in np.argwhere(~np.isnan(values)):
        value, error = rounded(values[i, j], np.nan_to_num(errors[i, j])).cells()
        ink = "white" if image.norm(shades[i, j]) > 0.65 else "black"
        text = f"{value}\n± {error}" if error else value
        axes.text(j, i, text, fontsize=size, color=ink, ha="center", va="center")
    for i, j in enumerate(np.nanargmin(cells.values, axis=1) if panel.mark_least else ()):
        look: Any = {"fill": False, "edgecolor": COLOURS[1], "linewidth": 1.6, "clip_on": False}
        if j in columns:
            axes.add_patch(Rectangle((j - columns[0] - 0.5, i - 0.5), 1, 1, **look))
    axes.set_xticks(range(len(columns)), [cells.across[j] for j in columns])
    axes.set_xlabel(own_label(panel.across))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_gid(CATEGORIES)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
