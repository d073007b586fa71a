"""The base of figures with a row of panels per entry of `panels`, a column per swept value."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Number, Positive, Spec
from dualicl.figures.base import Figure, in_panels
from dualicl.results.selection import (
    Catalogue,
    Names,
    Results,
    bayes_first,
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
    """A row of panels, with one for each of the figure's columns."""

    #: Names, or patterns such as ``weight_*``.
    metric: Names
    #: By default, every series that has the metric.
    series: Names = ()
    #: Series to draw wider, so that they show under those that coincide with them.
    wide: Names = ()
    #: Of the vertical axis. By default, the metric's name.
    label: str | None = None
    #: The vertical scale. By default, `log` if the values span a factor of 30.
    y: Scale | None = None
    #: The lower and upper end of the vertical axis. An arrowhead marks where a line leaves it.
    limits: tuple[Number, Number] | None = None
    #: `stderr` is a 95% interval, or the range over seeds; `sd` one standard deviation of prompts.
    band: Literal["stderr", "sd"] = "stderr"
    #: What colour tells apart; the rest gets dashes. By default, the first of them that varies.
    colour: Literal["series", "metric", "sweep", "step"] | None = None
    #: Show models at the snapshot nearest to this share of their training, or at every one.
    progress: Annotated[Positive, Field(le=1)] | Literal["all"] | None = None

    @property
    def coloured_by(self) -> str | None:
        is_family = any(sign in pattern for pattern in self.metric for sign in "*[")
        return self.colour or ("metric" if is_family else None)


class Panelled(Figure):
    #: By default, one for each risk and gap that is measured.
    panels: Annotated[tuple[Panel, ...], Field(max_length=12)] = ()
    #: Metrics that each get a panel after those.
    also: Names = ()
    #: The horizontal scale. By default, what suits the spacing of the values.
    x: Scale | None = None
    #: The swept key that repeats each row of panels for each of its values.
    rows_by: str | None = None
    #: Whether all panels of an entry of `panels` have the same vertical axis.
    share_y: bool = True

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_swept("rows_by", self.rows_by)
        if self.rows_by and self.rows_by == self.columns:
            raise BadKeyError("rows_by", f"'{self.rows_by}' already has the columns")
        for name, key in (("columns", self.columns or ""), ("rows_by", self.rows_by or "")):
            if (count := len(self.where.get(key) or catalogue.swept.get(key, ()))) > MAX_COLUMNS:
                raise BadKeyError(name, f"{count} are past the limit of {MAX_COLUMNS}")
        catalogue.check_metrics("also", self.also, ())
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
        if panel.progress == "all":
            snapshots = [row | {"shown_step": row["step"]} for row in snapshots]
        share = None if panel.progress == "all" else panel.progress
        rows = during_training(curves, snapshots, tables.swept, share)

        metrics = matching_metrics(rows, panel.metric)
        rows = [row for row in rows if row["metric"] in metrics]
        # A predictor's gap to itself is zero by construction, and says nothing.
        kept = {(r["series"], r["metric"]) for r in rows if r["value"] or "_to_" not in r["metric"]}
        rows = [row for row in rows if (row["series"], row["metric"]) in kept]
        series = list(panel.series) or bayes_first(rows)
        rows = [row for row in rows if row["series"] in series]
        return sorted(rows, key=lambda r: (series.index(r["series"]), metrics.index(r["metric"])))

    def default_columns(self, curves: list[Row], tables: Results) -> str | None:
        return None

    def free_keys(self, curves: list[Row], tables: Results) -> list[str]:
        """The columns, other than series and metric, that may tell lines apart."""
        return tables.swept

    def x_label(self, tables: Results) -> str:
        raise NotImplementedError

    def draw_panel(
        self, axes: Any, rows: list[Row], among: list[Row], look: Any, band: str
    ) -> None:
        """Draw `rows`, on an x axis that has room for all of `among`."""
        raise NotImplementedError

    def shows(self, series: str, metric: str) -> bool:
        return in_panels(
            self._and_also(self.panels or [Panel(metric=DEFAULT_METRICS)]), series, metric
        )

    def _and_also(self, panels: Sequence[Panel]) -> list[Panel]:
        return [*panels, *(Panel(metric=(name,)) for name in self.also)]

    def data(self, tables: Results) -> list[Row]:
        curves = self.rows(tables, "curves")
        panels = self._and_also(self.panels or _default_panels(curves))
        rows = [row for panel in panels for row in self.panel_rows(panel, curves, tables)]
        keys = ("series", "metric", "k", "step", *tables.swept)
        return list({tuple(map(row.get, keys)): row for row in rows}.values())

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import words
        from dualicl.figures.shared.limits import set_frame
        from dualicl.figures.shared.lines import (
            Encoding,
            add_legends,
            legends_differ,
            mark_coinciding,
            share_colours,
        )

        curves = self.rows(tables, "curves")
        panels = self._and_also(self.panels or _default_panels(curves))
        column_key = self.columns or (None if self.panels else self.default_columns(curves, tables))
        columns, levels = _points(curves, column_key), _points(curves, self.rows_by)
        free_keys = [
            key
            for key in self.free_keys(curves, tables)
            if key not in (column_key, self.rows_by) and len(distinct(curves, key)) > 1
        ]

        shown = [self.panel_rows(panel, curves, tables) for panel in panels]
        encodings = [
            Encoding(rows, tables, free_keys, panel.coloured_by, panel.wide)
            for panel, rows in zip(panels, shown, strict=True)
        ]
        share_colours(encodings)
        grid = self._grid(len(panels) * len(levels), len(columns), legends_differ(encodings))
        among, blocks = self.extent(curves, shown), iter(grid.rows)
        for panel, rows, encoding in zip(panels, shown, encodings, strict=True):
            label = words.own_label(panel.label or "") or words.axis_label(panel.metric[0])
            cells = [
                (axes, level, column)
                for level in levels
                for axes, column in zip(next(blocks), columns, strict=True)
            ]
            for axes, level, column in cells:
                _y_axis(axes, panel, rows)
                here = select(rows, {key: [value] for key, value in (level | column).items()})
                self.draw_panel(axes, here, among, encoding, panel.band)
                title, side = (words.point_label(at, tables.swept) for at in (column, level))
                axes.set(xlabel=self.x_label(tables), ylabel=f"{side}\n{label}".strip())
                axes.set_title(title)
            every = [axes for axes, _, _ in cells]
            for alike in [every] if self.share_y else [[axes] for axes in every]:
                set_frame(alike, panel.limits)
        mark_coinciding(encodings)
        add_legends(grid, [encoding for encoding in encodings for _ in levels])
        return grid.finish()

    def extent(self, curves: list[Row], shown: list[list[Row]]) -> list[Row]:
        """The rows that the x axis must span."""
        return curves

    def _grid(self, panels: int, columns: int, own_legends: bool) -> Any:
        """A block for each panel. With one column, the panels go side by side."""
        from dualicl.figures.shared.layout import Grid
        from dualicl.figures.shared.style import PANEL_INCHES

        in_line = columns == 1 and panels > 1
        stretch = 1.3 if in_line else 1.6 if columns == 1 else 1.0
        return Grid(
            self.style,
            panels,
            columns,
            (stretch * PANEL_INCHES[0], stretch * PANEL_INCHES[1]),
            beside=0 if in_line else 2.1,
            own_legends=own_legends,
            share_x=not in_line,
            share_y=self.share_y,
        )


def _points(curves: list[Row], key: str | None) -> list[dict[str, Any]]:
    return [{key: value} for value in distinct(curves, key)] if key else [{}]


def _default_panels(curves: list[Row]) -> tuple[Panel, ...]:
    present = [name for name in DEFAULT_METRICS if name in distinct(curves, "metric")]
    positive = {row["metric"] for row in curves if row["value"] > 0}
    return tuple(Panel(metric=(n,)) for n in [n for n in present if n in positive] or present[:1])


def _y_axis(axes: Any, panel: Panel, rows: list[Row]) -> None:
    values = [row["value"] for row in rows]
    wide = bool(values) and min(values) > 0 and max(values) > WIDE_RANGE * min(values)
    wide = wide and panel.band == "stderr" and not panel.limits
    if (panel.y == "log" and max(values, default=0) > 0) or (panel.y is None and wide):
        axes.set_yscale("log")
