"""The path that the mean predicted w takes among the centres as k grows."""

from typing import Any, Literal

from dualicl.core.spec import BadKeyError
from dualicl.figures.base import Spatial, split
from dualicl.results.selection import Catalogue, Results, distinct, select


class Path(Spatial):
    kind: Literal["path"] = "path"
    #: The predictor.
    series: str = "bayes"
    #: Its posterior mean, or the w that its answers imply.
    metric: Literal["w_mean", "implied_w"] = "w_mean"

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", [self.series])
        if f"{self.metric}_1" not in catalogue.series[self.series]:
            raise BadKeyError("metric", f"add {self.metric} to the experiment's metrics")
        catalogue.check_one_value_each(self.where, self.columns)

    def shows(self, series: str, metric: str) -> bool:
        stem, _, coordinate = metric.rpartition("_")
        return (series, stem) == (self.series, self.metric) and coordinate.isdigit()

    def draw(self, tables: Results) -> Any:
        from matplotlib.colors import SymLogNorm
        from matplotlib.ticker import FuncFormatter

        from dualicl.figures.shared import space, style, words
        from dualicl.figures.shared.layout import Grid

        columns = split(self.points(tables, "w"), self.columns)
        curves = select(self.rows(tables, "curves"), {"series": [self.series]})
        ks = distinct(curves, "k")
        norm = SymLogNorm(linthresh=1, linscale=0.5, base=2, vmin=0, vmax=max(*ks, 1))
        solid = [len(here[0]["coordinates"]) == 3 for _, here in columns]
        grid = Grid(self.style, 1, len(columns), (2.9, 2.6), solid=solid)
        figure, rings = grid.figure, []
        for axes, (point, here) in zip(grid.rows[0], columns, strict=True):
            rows = select(curves, {key: [value] for key, value in point.items()})
            d = len(here[0]["coordinates"])
            path = [
                [row["value"] for row in rows if row["metric"] == f"{self.metric}_{i + 1}"]
                for i in range(d)
            ]
            space.frame(axes, d, "w", space.reach_of(here))
            if d == 1:  # a path along a line would hide itself, so k goes up the page
                path.append(ks)
                axes.set_yscale("symlog", base=2, linthresh=1, linscale=0.5)
                axes.set_ylim(-1.2, 2 * max(*ks, 1))
                axes.set_yticks([k for k in (0, 2**4, 2**8, 2**12, 2**16) if k <= max(ks)])
                axes.yaxis.set_major_formatter(lambda value, _: style.short_number(value))
                axes.set_ylabel(words.K_LABEL)
            centres = [row for row in here if row["point"] != "task"]
            space.draw_centres(axes, centres, style.small_size(self.style))
            axes.plot(*path, color=style.GREY, linewidth=0.8, zorder=2.5)
            extra = {"depthshade": False} if d == 3 else {}
            dots = axes.scatter(*path, c=ks, norm=norm, cmap="viridis", s=13, zorder=2.6, **extra)
            for task in (row for row in here if row["point"] == "task"):
                ring = {"mfc": "none", "mec": style.COLOURS[1], "markersize": 17, "mew": 1.2}
                axes.plot(*space.on_axes(task["coordinates"])[:, None], "o", **ring)
                rings = axes.plot([], [], "o", label="Task", **ring | {"markersize": 9})
            axes.set_title(words.point_label(point))
        grid.add_legend(rings)
        size: Any = {"shrink": 0.8 / grid.down, "pad": 0.06}
        bar = figure.colorbar(dots, ax=grid.rows[0], label=words.K_LABEL, **size)
        bar.set_ticks(ks[:: max(1, len(ks) // 6)])
        bar.formatter = FuncFormatter(lambda value, _: style.short_number(value))
        bar.minorticks_off()
        if tables.series[self.series]["role"] != "bayes" or self.series in self.style.labels:
            figure.suptitle(words.series_label(tables, self.series))
        return grid.finish(alike=False)
