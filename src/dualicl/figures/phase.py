"""A map of one metric over k and a swept key; by default, of retrieval against learning."""

from typing import Any, Literal

from dualicl.core.spec import BadKeyError, suggest
from dualicl.figures.base import Figure
from dualicl.results.selection import Catalogue, Results, distinct, select


class Phase(Figure):
    kind: Literal["phase"] = "phase"
    #: The swept key that goes up the page.
    rows_by: str
    #: The predictor.
    series: str = "bayes"
    #: What the colours show.
    metric: str = "retrieval_share"

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_swept("rows_by", self.rows_by)
        catalogue.check_series("series", [self.series])
        if self.metric not in (names := catalogue.series[self.series]):
            raise BadKeyError("metric", f"is not measured here; {suggest(self.metric, names)}")
        if self.columns:
            raise BadKeyError("columns", "a phase map has one panel")
        catalogue.check_one_value_each(self.where, but=self.rows_by)

    def shows(self, series: str, metric: str) -> bool:
        return (series, metric) == (self.series, self.metric) or metric == "crossover_k"

    def draw(self, tables: Results) -> Any:
        import numpy as np

        from dualicl.figures.shared import style, words
        from dualicl.figures.shared.layout import Grid

        curves = self.rows(tables, "curves")
        rows = select(curves, {"series": [self.series], "metric": [self.metric]})
        levels, ks = distinct(curves, self.rows_by), sorted(distinct(curves, "k"))
        cells = np.full((len(levels), len(ks)), np.nan)
        for row in rows:
            cells[levels.index(row[self.rows_by]), ks.index(row["k"])] = row["value"]

        grid = Grid(self.style, 1, 1, (4.7, 3.1))
        figure, axes = grid.figure, grid.rows[0][0]
        share = self.metric == "retrieval_share"
        colours: Any = {"cmap": "RdBu", "vmin": 0, "vmax": 1} if share else {"cmap": "viridis"}
        image = axes.imshow(cells, origin="lower", aspect="auto", **colours)
        bar = figure.colorbar(image, label=words.axis_label(self.metric))
        stride = max(1, len(ks) // 7)
        axes.set_xticks(range(0, len(ks), stride), map(style.short_number, ks[::stride]))
        axes.set_yticks(range(len(levels)), map(words.value_label, levels))
        axes.set(xlabel=words.K_LABEL, ylabel=words.key_axis_label(self.rows_by, tables.swept))
        axes.grid(False)
        if share:
            bar.set_ticks([0, 0.5, 1], labels=["0\nlearning", "0.5", "1\nretrieval"])
            found = select(self.rows(tables, "facts"), {"name": ["crossover_k"]})
            found = [row for row in found if ks[0] <= row["value"] <= ks[-1]]
            # Cells are evenly spaced whatever their k, so a crossover goes between two of them.
            across = np.interp(np.log1p([r["value"] for r in found]), np.log1p(ks), range(len(ks)))
            up = [levels.index(row[self.rows_by]) for row in found]
            if found:
                look: Any = {"color": "black", "markersize": 3, "label": "Crossover"}
                grid.add_legend(axes.plot(across, up, "o-", **look))
        return grid.finish()
