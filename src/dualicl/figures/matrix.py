"""A table of values at one k: a row per swept point and series, and a column per metric."""

from textwrap import fill
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from dualicl.core.errors import JobError
from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Natural, Spec
from dualicl.figures.base import Figure
from dualicl.figures.shared.words import literal, point_label
from dualicl.results.selection import Catalogue, Names, Results, distinct, matching_metrics, select

CELL_INCHES = (0.68, 0.36)
#: Below this, a squared difference is rounding, and would stretch the colour scale without end.
SMALLEST_SHADED = 1e-12


class Panel(Spec):
    #: Names or patterns, in the order of the columns.
    metric: Annotated[Names, Field(min_length=1)]
    #: By default, every series that has one of the metrics.
    series: Names = ()
    #: By default, the last k at which they are measured.
    k: Natural | None = None
    label: str = ""
    #: What the columns are.
    across: str = ""
    colours: Literal["log", "linear"] = "log"
    #: Outline the least value of each row.
    mark_least: bool = False


class Matrix(Figure):
    kind: Literal["matrix"] = "matrix"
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

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared.style import new_figure

        shown = [_panel_rows(panel, self.rows(tables, "curves")) for panel in self.panels]
        labels = [_row_labels(rows, tables) for rows in shown]
        heights = [len(set(each)) for each in labels]
        columns = max(len(distinct(rows, "metric")) for rows in shown)
        margin = 0.3 + 0.06 * max(len(label) for each in labels for label in each)
        width, height = CELL_INCHES
        figure = new_figure(
            max(margin + width * columns, 4.6), height * sum(heights) + 0.85 * len(shown)
        )
        grid = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
        for axes, panel, rows, names in zip(grid, self.panels, shown, labels, strict=True):
            alike = zip(self.panels, shown, strict=True)
            scale = [r["value"] for p, each in alike if p.colours == panel.colours for r in each]
            _draw_cells(axes, panel, rows, names, scale)
            series = distinct(rows, "series")
            whose = f"{tables.series[series[0]]['title']}, " if len(series) == 1 else ""
            title = f"{panel.label}\n{literal(whose)}$k$ = {rows[0]['k']}"
            axes.set_title(title.strip(), loc="left")
        return figure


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
            literal(tables.series[row["series"]]["title"]) * several,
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


def _draw_cells(
    axes: Any, panel: Panel, rows: list[Row], labels: list[str], scale: list[float]
) -> None:
    """The colours span the values in `scale`, so that panels can be compared."""
    from matplotlib.patches import Rectangle

    from dualicl.figures.shared.style import COLOURS

    down = list(dict.fromkeys(labels))
    # The fullest row gives the order of the columns: a predictor has no gap to itself.
    fullest = max(down, key=labels.count)
    ordered = [row for row, label in zip(rows, labels, strict=True) if label == fullest]
    metrics = distinct(ordered + rows, "metric")
    values, errors = np.full((2, len(down), len(metrics)), np.nan)
    for row, label in zip(rows, labels, strict=True):
        cell = down.index(label), metrics.index(row["metric"])
        values[cell], errors[cell] = row["value"], row["stderr"]
    shades, span = (
        np.log10(np.maximum(part, SMALLEST_SHADED)) if panel.colours == "log" else part
        for part in (values, np.array(scale))
    )
    image = axes.imshow(shades, "Blues", vmin=span.min(), vmax=span.max(), aspect="auto", alpha=0.9)
    for i, j in np.argwhere(~np.isnan(values)):
        ink = {"color": "white" if image.norm(shades[i, j]) > 0.65 else "black", "ha": "center"}
        axes.text(j, i + 0.02, f"{values[i, j]:.3g}", fontsize=7.5, **ink)
        axes.text(j, i + 0.32, f"± {errors[i, j]:.2g}", fontsize=6, **ink)
    for i, j in enumerate(np.nanargmin(values, axis=1) if panel.mark_least else ()):
        look: Any = {"fill": False, "edgecolor": COLOURS[1], "linewidth": 1.6, "clip_on": False}
        axes.add_patch(Rectangle((j - 0.5, i - 0.5), 1, 1, **look))
    axes.set_xticks(range(len(metrics)), _column_labels(metrics))
    axes.set_yticks(range(len(down)), down)
    axes.set_xlabel(panel.across)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
