"""The posterior density of mu, a line for each k."""

from typing import Any, Literal

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError
from dualicl.figures.base import Figure, split
from dualicl.results.selection import Catalogue, Results, distinct, select

PREFIX = "mu_density_at_"


class Density(Figure):
    kind: Literal["density"] = "density"
    #: The predictor whose posterior it is.
    series: str = "bayes"

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", [self.series])
        if not any(name.startswith(PREFIX) for name in catalogue.series[self.series]):
            raise BadKeyError("series", "add mu_density to the experiment's metrics")
        catalogue.check_one_value_each(self.where, self.columns)

    def shows(self, series: str, metric: str) -> bool:
        return series == self.series and metric.startswith(PREFIX)

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import style, words
        from dualicl.figures.shared.layout import Grid
        from dualicl.figures.shared.limits import band_ends, column

        rows = self.data(tables)
        columns, ks = split(rows, self.columns), distinct(rows, "k")
        grid = Grid(self.style, 1, len(columns), (3.4, 2.2), beside=1.4, share_y=True)
        for axes, (point, here) in zip(grid.rows[0], columns, strict=True):
            for k, colour in zip(ks, style.palette(len(ks), ordered=True), strict=True):
                line = sorted(select(here, {"k": [k]}), key=_place)
                places, label = list(map(_place, line)), f"$k$ = {k}" if k else "Prior"
                axes.plot(places, column(line, "value"), color=colour, label=label)
                axes.fill_between(places, *band_ends(line, "stderr"), color=colour, alpha=0.2, lw=0)
            axes.set(xlabel=r"$\mu$", ylabel="Mean posterior density")
            axes.set_title(words.point_label(point))
        grid.add_legend(axes.get_legend_handles_labels()[0])
        return grid.finish()


def _place(row: Row) -> float:
    return float(row["metric"].removeprefix(PREFIX))
