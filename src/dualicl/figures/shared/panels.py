"""The base of figures with a row of panels per entry of `panels`, a column per swept value."""

from typing import Annotated, Any, Literal

from pydantic import Field

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Number, Positive, Spec
from dualicl.figures.base import Figure
from dualicl.results.selection import (
    Catalogue,
    Names,
    Results,
    distinct,
    during_training,
    matching_metrics,
    select,
)

MAX_COLUMNS = 8
DEFAULT_METRICS = (
    "risk",
    "kl_risk",
    "error_rate",
    "retrieval_risk",
    "retrieval_kl_risk",
    "retrieval_error_rate",
    "gap_to_bayes",
    "kl_to_bayes",
)
#: The ratio of largest to smallest value from which an axis is logarithmic by default.
WIDE_RANGE = 30
Scale = Literal["linear", "log"]


class Panel(Spec):
    #: Names, or patterns such as ``weight_*``.
    metric: Names
    #: By default, every series that has the metric.
    series: Names = ()
    #: Series to draw wider, so that they show under those that coincide with them.
    wide: Names = ()
    label: str | None = None
    y: Scale | None = None
    limits: tuple[Number, Number] | None = None
    band: Literal["stderr", "sd"] = "stderr"
    colour: Literal["series", "metric", "sweep", "step"] | None = None
    #: Show models at the snapshot nearest to this share of their training, or at every one.
    progress: Annotated[Positive, Field(le=1)] | Literal["all"] | None = None

    @property
    def coloured_by(self) -> str | None:
        is_family = any(sign in pattern for pattern in self.metric for sign in "*[")
        return self.colour or ("metric" if is_family else None)


class Panelled(Figure):
    panels: Annotated[tuple[Panel, ...], Field(max_length=12)] = ()
    x: Scale | None = None
    share_y: bool = True

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        shown = self.where.get(self.columns or "") or catalogue.swept.get(self.columns or "", ())
        if len(shown) > MAX_COLUMNS:
            raise BadKeyError("columns", f"{len(shown)} are past the limit of {MAX_COLUMNS}")
        for number, panel in enumerate(self.panels, start=1):
            catalogue.check_series(f"panels[{number}].series", panel.series)
            catalogue.check_series(f"panels[{number}].wide", panel.wide)
            if isinstance(panel.progress, float):
                shown_series = panel.series or catalogue.series
                catalogue.check_progress(f"panels[{number}].progress", shown_series, panel.progress)
            catalogue.check_metrics(f"panels[{number}].metric", panel.metric, panel.series)
            if (
                panel.limits
                and not (0 if panel.y == "log" else -1e300) < panel.limits[0] < panel.limits[1]
            ):
                raise BadKeyError(f"panels[{number}].limits", "must rise, from above 0 if y is log")

    def panel_rows(self, panel: Panel, curves: list[Row], tables: Results) -> list[Row]:
        snapshots = self.rows(tables, "snapshots") if panel.progress else []
        return _panel_rows(panel, curves, snapshots, tables.swept)

    def default_columns(self, curves: list[Row], tables: Results) -> str | None:
        return None

    def free_keys(self, curves: list[Row], tables: Results) -> list[str]:
        """The columns, other than series and metric, that may tell lines apart."""
        return tables.swept

    def x_label(self) -> str:
        raise NotImplementedError

    def draw_panel(
        self, axes: Any, rows: list[Row], among: list[Row], look: Any, band: str
    ) -> None:
        """Draw `rows`, on an x axis that has room for all of `among`."""
        raise NotImplementedError

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import words
        from dualicl.figures.shared.lines import Encoding, add_legends, share_colours

        curves = self.rows(tables, "curves")
        panels = self.panels or _default_panels(curves)
        column_key = self.columns or (None if self.panels else self.default_columns(curves, tables))
        columns = distinct(curves, column_key) if column_key else [None]
        free_keys = self.free_keys(curves, tables)
        free_keys = [k for k in free_keys if k != column_key and len(distinct(curves, k)) > 1]

        figure, grid = self._grid(len(panels), len(columns))
        shown = [self.panel_rows(panel, curves, tables) for panel in panels]
        encodings = [
            Encoding(rows, tables, free_keys, panel.coloured_by, panel.wide)
            for panel, rows in zip(panels, shown, strict=True)
        ]
        share_colours(encodings)
        among = self.extent(curves, shown)
        for panel, rows, encoding, row_of_axes in zip(panels, shown, encodings, grid, strict=True):
            for axes, column in zip(row_of_axes, columns, strict=True):
                _y_axis(axes, panel, rows)
                here = select(rows, {column_key: [column]}) if column_key else rows
                self.draw_panel(axes, here, among, encoding, panel.band)
                if column_key and row_of_axes is grid[0]:
                    axes.set_title(words.point_label({column_key: column}))
                if row_of_axes is grid[-1] or len(columns) == 1:
                    axes.set_xlabel(self.x_label())
            if panel.limits:
                for axes in row_of_axes:
                    axes.set_ylim(*panel.limits)
            row_of_axes[0].set_ylabel(panel.label or words.axis_label(panel.metric[0]))
        add_legends(figure, encodings, [row[-1] for row in grid], below=len(columns) == 1)
        return figure

    def extent(self, curves: list[Row], shown: list[list[Row]]) -> list[Row]:
        """The rows that the x axis must span."""
        return curves

    def _grid(self, panels: int, columns: int) -> tuple[Any, list[list[Any]]]:
        """A list of axes for each panel. With one column, the panels go side by side."""
        from dualicl.figures.shared.style import PANEL_INCHES, new_figure

        width, height = PANEL_INCHES
        if columns == 1 and panels > 1:
            figure = new_figure(1.3 * width * panels, 2 * height)
            return figure, [[axes] for axes in figure.subplots(1, panels)]
        stretch = 1.6 if columns == 1 else 1.0
        figure = new_figure(stretch * width * columns + 2.1, stretch * height * panels + 0.45)
        share: Any = "row" if self.share_y else False
        grid = figure.subplots(panels, columns, sharex=True, sharey=share, squeeze=False)
        return figure, [list(row) for row in grid]


def _default_panels(curves: list[Row]) -> tuple[Panel, ...]:
    present = [name for name in DEFAULT_METRICS if name in distinct(curves, "metric")]
    positive = {row["metric"] for row in curves if row["value"] > 0}
    return tuple(Panel(metric=(n,)) for n in [n for n in present if n in positive] or present[:1])


def _panel_rows(
    panel: Panel, curves: list[Row], snapshots: list[Row], swept: list[str]
) -> list[Row]:
    if panel.progress == "all":
        snapshots = [row | {"shown_step": row["step"]} for row in snapshots]
    share = None if panel.progress == "all" else panel.progress
    rows = during_training(curves, snapshots, swept, share)

    metrics = matching_metrics(rows, panel.metric)
    rows = [row for row in rows if row["metric"] in metrics]
    # A predictor's gap to itself is zero by construction, and says nothing.
    lines = {(r["series"], r["metric"]) for r in rows if r["value"] or "_to_" not in r["metric"]}
    rows = [row for row in rows if (row["series"], row["metric"]) in lines]
    series = list(panel.series) or sorted(distinct(rows, "series"), key=lambda s: (s != "bayes", s))
    rows = [row for row in rows if row["series"] in series]
    return sorted(rows, key=lambda r: (series.index(r["series"]), metrics.index(r["metric"])))


def _y_axis(axes: Any, panel: Panel, rows: list[Row]) -> None:
    values = [row["value"] for row in rows]
    wide = bool(values) and min(values) > 0 and max(values) > WIDE_RANGE * min(values)
    wide = wide and panel.band == "stderr" and not panel.limits
    if (panel.y == "log" and max(values, default=0) > 0) or (panel.y is None and wide):
        axes.set_yscale("log")
