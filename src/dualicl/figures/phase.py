"""A map of one metric over any two of k, the training step and the swept keys."""

from typing import Any, Literal

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Natural, suggest
from dualicl.figures.base import Figure
from dualicl.results.selection import Catalogue, Results, by_columns, distinct, select

#: Beyond this `off_line`, a model is further from each reference than they are from each other.
FAR = 1
BLANK = "0.7"


class Phase(Figure):
    """Under `position`, a cell is hatched where ``off_line`` is above 1."""

    kind: Literal["phase"] = "phase"
    #: What goes up the page: a swept key, ``step`` or ``k``.
    rows_by: str
    #: What goes across it, from the same.
    along: str = "k"
    #: Where k is on neither axis: one k, or the `mean` over all. By default, the mean.
    k: Natural | Literal["mean"] | None = None
    #: The predictor.
    series: str = "bayes"
    #: What the colours show, such as `position`.
    metric: str = "retrieval_share"

    @property
    def axes(self) -> tuple[str, str]:
        return self.along, self.rows_by

    @property
    def averages_over_k(self) -> bool:
        return "k" not in self.axes and self.k in (None, "mean")

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", [self.series])
        steps = [len(shares) for name, shares in catalogue.progress if name == self.series]
        for key, axis in zip(("along", "rows_by"), self.axes, strict=True):
            if axis not in ("k", "step"):
                catalogue.check_swept(key, axis)
            if axis == "step" and max(steps, default=0) < 2:
                raise BadKeyError(key, f"the series '{self.series}' has no snapshots")
        if self.along == self.rows_by:
            raise BadKeyError("rows_by", f"'{self.along}' already goes across")
        if self.k is not None and "k" in self.axes:
            raise BadKeyError("k", "is on an axis; leave it out, or set 'along'")
        catalogue.check_ks({self.k} - {None, "mean"})
        if self.metric not in (names := catalogue.series[self.series]):
            raise BadKeyError("metric", f"is not measured here; {suggest(self.metric, names)}")
        if self.columns:
            raise BadKeyError("columns", "a phase map has one panel")
        catalogue.check_one_value_each(self.where, *self.axes)

    def shows(self, series: str, metric: str) -> bool:
        return (series, metric) == (self.series, self.metric) or metric == "crossover_k"

    def _measured(self, tables: Results) -> list[Row]:
        """The series' rows, of every metric."""
        by_step = "step" in self.axes
        if self.averages_over_k:
            rows = self.rows(tables, "averages")
            rows = rows if by_step else select(rows, {"progress": [None, 1]})
        else:
            rows = self.rows(tables, "snapshots" if by_step else "curves")
            rows = rows if self.k is None else select(rows, {"k": [self.k]})
        return select(rows, {"series": [self.series]})

    def data(self, tables: Results) -> list[Row]:
        hatching = ["off_line"] if self.metric == "position" else []
        return select(self._measured(tables), {"metric": [self.metric, *hatching]})

    def draw(self, tables: Results) -> Any:
        import numpy as np
        from matplotlib.patches import Patch, Rectangle

        from dualicl.figures.shared import style, words
        from dualicl.figures.shared.layout import Grid

        rows = self._measured(tables)
        across, up = (
            sorted(distinct(rows, key)) if key in ("k", "step") else distinct(rows, key)
            for key in self.axes
        )

        def cells(metric: str) -> Any:
            found = by_columns(select(rows, {"metric": [metric]}), self.axes)
            blank = [{"value": np.nan}]
            return np.array([[found.get((a, b), blank)[0]["value"] for a in across] for b in up])

        grid = Grid(self.style, 1, 1, (4.7, 3.1))
        figure, axes, ends = grid.figure, grid.rows[0][0], self._ends(tables)
        colours: Any = {"cmap": "RdBu", "vmin": 0, "vmax": 1} if ends else {"cmap": "viridis"}
        values = cells(self.metric)
        image = axes.imshow(values, origin="lower", aspect="auto", **colours)
        axes.set_facecolor(BLANK)  # white is a value
        marks = [Patch(color=BLANK, label="No value")] if np.isnan(values).any() else []
        passes = bool(ends) and bool(((values < 0) | (values > 1)).any())
        label = words.axis_label(self.metric)
        if "k" not in self.axes:
            label += ", mean over $k$" if self.averages_over_k else f" at $k$ = {self.k}"
        bar = figure.colorbar(image, label=label, extend="both" if passes else "neither")
        for axis, key, places in zip(
            (axes.xaxis, axes.yaxis), self.axes, (across, up), strict=True
        ):
            stride = max(1, len(places) // (7 if axis is axes.xaxis else 12))
            write = style.short_number if key == "k" else words.value_label
            axis.set_ticks(range(0, len(places), stride), list(map(write, places[::stride])))
            named = {"k": words.K_LABEL, "step": "Training step"}
            axis.set_label_text(named.get(key) or words.key_axis_label(key, tables.swept))
        axes.grid(False)
        if ends:
            bar.set_ticks([0, 0.5, 1], labels=[f"0\n{ends[0]}", "0.5", f"1\n{ends[1]}"])
        if self.series != "bayes":
            axes.set_title(words.series_label(tables, self.series))
        if self.metric == "position":
            look: Any = {"fill": False, "hatch": "////", "linewidth": 0, "color": "0.6"}
            far = [
                Rectangle((a - 0.5, b - 0.5), 1, 1, **look)
                for b, a in np.argwhere(cells("off_line") > FAR)
            ]
            for cell in far:
                axes.add_patch(cell).set_label("Far from both")
            marks += far[:1]
        if self.metric == "retrieval_share" and self.along == "k" and self.rows_by != "step":
            marks += self._crossovers(axes, tables, across, up)
        grid.add_legend(marks)
        return grid.finish()

    def _ends(self, tables: Results) -> list[str]:
        """What 0 and 1 stand for, if the metric has such ends."""
        from dualicl.figures.shared.words import series_label

        if self.metric != "position":
            return ["learning", "retrieval"] if self.metric == "retrieval_share" else []
        names = {about.get("position"): name for name, about in tables.series.items()}
        return [series_label(tables, names[end], note=False) for end in "01"]

    def _crossovers(self, axes: Any, tables: Results, ks: list[int], up: list[Any]) -> list[Any]:
        import numpy as np

        found = select(self.rows(tables, "facts"), {"name": ["crossover_k"]})
        found = [row for row in found if ks[0] <= row["value"] <= ks[-1]]
        # Cells are evenly spaced whatever their k, so a crossover goes between two of them.
        across = np.interp(np.log1p([r["value"] for r in found]), np.log1p(ks), range(len(ks)))
        heights = [up.index(row[self.rows_by]) for row in found]
        look = {"color": "black", "markersize": 3, "label": "Crossover"}
        return axes.plot(across, heights, "o-", **look) if found else []
