"""The posterior density of mu, a line for each k."""

from typing import Any, Literal

from dualicl.core.spec import BadKeyError
from dualicl.figures.base import Figure
from dualicl.results.selection import Catalogue, Results, distinct, select

PREFIX = "mu_density_at_"


class Density(Figure):
    kind: Literal["density"] = "density"
    series: str = "bayes"

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", [self.series])
        if not any(name.startswith(PREFIX) for name in catalogue.series[self.series]):
            raise BadKeyError("series", "add mu_density to the experiment's metrics")
        self.check_one_value_each(catalogue, but=self.columns)

    def draw(self, tables: Results) -> Any:
        import numpy as np

        from dualicl.figures.shared import style, words
        from dualicl.figures.shared.lines import STANDARD_ERRORS

        rows = select(self.rows(tables, "curves"), {"series": [self.series]})
        rows = [row for row in rows if row["metric"].startswith(PREFIX)]
        columns, ks = distinct(rows, self.columns) if self.columns else [None], distinct(rows, "k")
        figure = style.new_figure(3.4 * len(columns) + 1.4, 2.6)
        panels = figure.subplots(1, len(columns), squeeze=False, sharey=True)[0]
        for axes, column in zip(panels, columns, strict=True):
            here = select(rows, {self.columns: [column]} if self.columns else {})
            for k, colour in zip(ks, style.palette(len(ks), ordered=True), strict=True):
                points = sorted(
                    (float(row["metric"].removeprefix(PREFIX)), row["value"], row["stderr"])
                    for row in select(here, {"k": [k]})
                )
                place, value, stderr = np.transpose(points)
                axes.plot(place, value, color=colour, label=f"$k$ = {k}" if k else "Prior")
                spread = STANDARD_ERRORS * stderr
                axes.fill_between(
                    place, value - spread, value + spread, color=colour, alpha=0.2, lw=0
                )
            axes.set_xlabel(r"$\mu$")
            if self.columns:
                axes.set_title(words.point_label({self.columns: column}))
        panels[0].set_ylabel("Mean posterior density")
        panels[-1].legend(loc="center left", bbox_to_anchor=(1.02, 0.5))
        return figure
