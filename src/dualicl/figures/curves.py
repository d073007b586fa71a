"""Metrics against k."""

from typing import Any, Literal

from dualicl.core.records import Row
from dualicl.core.spec import Natural
from dualicl.figures.shared.panels import MAX_COLUMNS, Panelled
from dualicl.figures.shared.words import K_LABEL
from dualicl.results.selection import Results, distinct


class Curves(Panelled):
    kind: Literal["curves"] = "curves"
    #: The last k to show.
    k_to: Natural | None = None

    def rows(self, tables: Results, name: str) -> list[Row]:
        rows = super().rows(tables, name)
        return [row for row in rows if self.k_to is None or row["k"] <= self.k_to] or rows

    def default_columns(self, curves: list[Row], tables: Results) -> str | None:
        """One series shows its sweep in colour; several need the colours for themselves."""
        keys = [key for key in tables.swept if key != self.rows_by]
        if len(tables.series) == 1 and len(keys) < 2:
            return None
        return next((k for k in keys if 1 < len(distinct(curves, k)) <= MAX_COLUMNS), None)

    def x_label(self, tables: Results) -> str:
        return K_LABEL

    def draw_panel(
        self, axes: Any, rows: list[Row], among: list[Row], look: Any, band: str
    ) -> None:
        from dualicl.figures.shared.lines import draw_lines
        from dualicl.figures.shared.style import k_axis

        ks = distinct(among, "k")
        log_x = self.x == "log" if self.x else max(ks) >= 64 and len(ks) < max(ks) / 2
        draw_lines(axes, rows, look, band)
        k_axis(axes, ks, log_x)
