"""How often each predictor's sets hold the label, against the probability that it gives them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dualicl.core.spec import BadKeyError, Natural
from dualicl.figures.base import Figure
from dualicl.figures.shared.panels import MAX_COLUMNS
from dualicl.results.selection import Catalogue, Names, Results, distinct, one_or_many, select


class Calibration(Figure):
    kind: Literal["calibration"] = "calibration"
    #: By default, every one that has the metric `coverage`.
    series: Names = ()
    #: A panel for each. By default, the first, the last, and one a quarter of the way.
    k: Annotated[
        tuple[Natural, ...], Field(max_length=MAX_COLUMNS), BeforeValidator(one_or_many)
    ] = ()

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", self.series)
        catalogue.check_metrics("series", ["coverage"], self.series)
        if self.columns:
            raise BadKeyError("columns", "the panels are values of k; choose swept values by where")
        catalogue.check_ks(self.k)

    def shows(self, series: str, metric: str) -> bool:
        return metric.startswith("coverage") and series in (self.series or [series])

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import style
        from dualicl.figures.shared.layout import Grid
        from dualicl.figures.shared.lines import Encoding, add_legends, mark_coinciding
        from dualicl.figures.shared.points import draw_points

        rows = [
            row | {"metric": "coverage", "level": int(row["metric"].partition("_")[2]) / 100}
            for row in self.data(tables)
            if row["metric"] != "coverage"
        ]
        rows.sort(key=lambda row: row["series"] != "bayes")
        every = sorted(distinct(rows, "k"))
        ks = self.k or sorted({every[0], every[len(every) // 4], every[-1]})
        free_keys = [key for key in tables.swept if len(distinct(rows, key)) > 1]
        encoding = Encoding(rows, tables, free_keys, None, wide=["bayes"])
        grid = Grid(self.style, 1, len(ks), (2.15, 1.95), beside=2.3, share_y=True)
        for axes, k in zip(grid.rows[0], ks, strict=True):
            axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.6, linestyle=style.DASHES[2])
            draw_points(
                axes, select(rows, {"k": [k]}), encoding, "stderr", "level", [0, 1], "linear"
            )
            ticks = [0, 0.25, 0.5, 0.75, 1]
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.set(xlim=(0, 1.03), ylim=(0, 1.03), title=f"$k$ = {k:,}")
            axes.set(xlabel="Stated probability", ylabel="Share of labels covered")
        mark_coinciding([encoding])
        add_legends(grid, [encoding])
        return grid.finish()
