"""Each implied prior beside the true one: a panel for each predictor and step of training."""

from collections import defaultdict
from typing import Any, Literal

import numpy as np

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Count
from dualicl.figures.base import Figure
from dualicl.results.selection import Catalogue, Names, Results

MAX_PANELS, PANELS_ACROSS = 40, 4
#: Of the marker of a group whose weight is 1, in square points.
FULL_AREA = 260


class ImpliedPrior(Figure):
    kind: Literal["implied_prior"] = "implied_prior"
    #: By default, every one whose prior is fitted. A model is shown at its first seed.
    series: Names = ()
    part: Literal["w", "mu"] = "w"
    #: The two that are drawn, counted from 1. In one dimension the second axis is the weight.
    coordinates: tuple[Count, Count] = (1, 2)

    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        catalogue.check_series("series", self.series)
        catalogue.check_metrics("series", ["prior_unexplained"], self.series)
        if self.columns:
            raise BadKeyError("columns", "every swept value has panels; choose among them by where")
        if max(self.coordinates) > (d := max(2, min(catalogue.dimensions, default=10**9))):
            raise BadKeyError("coordinates", f"the world has only {d}")

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import style
        from dualicl.figures.shared.biases import bias_labels, draw_biases

        panels = self._panels(tables)
        has_seeds = len({row["seed"] for row in self.rows(tables, "priors")} - {None}) > 1
        across = min(len(panels), PANELS_ACROSS)
        down = -(-len(panels) // across)
        figure = style.new_figure(max(1.9 * across + 0.5, 3.0), 2.1 * down + 0.85)
        grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        has_coins = panels[0][0].get("density") is not None
        for number, (axes, rows) in enumerate(zip(grid, panels, strict=False)):
            (draw_biases if has_coins else self._draw_panel)(axes, rows)
            axes.set_title(_title(rows[0], tables, has_seeds))
            horizontal, vertical = bias_labels(rows[0]) if has_coins else self._axis_labels(rows[0])
            axes.set_ylabel(vertical * (number % across == 0))
            if number + across >= len(panels):
                axes.set_xlabel(horizontal)
                axes.tick_params(labelbottom=True)
        if not has_coins:
            self._set_limits(grid[0], [row for rows in panels for row in rows])
        for axes in grid[len(panels) :]:
            axes.remove()
        legend = figure.legend(
            *grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2
        )
        has_circles = any(axes.patches for axes in grid)
        key = "Area: weight" + ". Dotted: one standard deviation" * has_circles
        legend.set_title("" if has_coins else key)
        legend.get_title().set_fontsize(7.5)
        return figure

    def _panels(self, tables: Results) -> list[list[Row]]:
        panels: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        seeds: dict[tuple[Any, ...], Any] = {}
        for row in self.rows(tables, "priors"):
            place = (row["series"], *(row[key] for key in tables.swept))
            is_shown = row["series"] in (self.series or tables.series)
            if is_shown and seeds.setdefault(place, row["seed"]) == row["seed"]:
                panels[*place, row["step"]].append(row)
        return list(panels.values())[:MAX_PANELS]

    def _place(self, row: Row) -> tuple[float, float]:
        centre = row[self.part]
        if len(centre) == 1:
            return centre[0], row["weight"]
        first, second = (centre[min(number, len(centre)) - 1] for number in self.coordinates)
        return first, second

    def _set_limits(self, axes: Any, rows: list[Row]) -> None:
        """Equal spans where both axes are coordinates, so that circles stay nearly round."""
        places = np.array(list(map(self._place, rows)))
        middle, span = (places.max(axis=0) + places.min(axis=0)) / 2, np.ptp(places, axis=0)
        has_weights = any(len(row[self.part]) == 1 for row in rows)
        reach = 0.7 * (span[0] if has_weights else span.max()) or 1.0
        axes.set_xlim(middle[0] - reach, middle[0] + reach)
        axes.set_ylim((0, 1.15) if has_weights else (middle[1] - reach, middle[1] + reach))

    def _axis_labels(self, row: Row) -> tuple[str, str]:
        symbol = "w" if self.part == "w" else r"\mu"
        if len(row[self.part]) == 1:
            return f"${symbol}$", "Weight"
        first, second = (f"${symbol}_{{{number}}}$" for number in self.coordinates)
        return first, second

    def _draw_panel(self, axes: Any, rows: list[Row]) -> None:
        from matplotlib.patches import Circle

        from dualicl.figures.shared.style import COLOURS

        looks: dict[str, dict[str, Any]] = {
            "true": {"edgecolor": "black", "facecolor": "none", "zorder": 4},
            "implied": {"edgecolor": "none", "facecolor": COLOURS[1], "alpha": 0.75, "zorder": 3},
        }
        for prior, look in looks.items():
            if not (own := [row for row in rows if row["prior"] == prior]):
                continue
            places, areas = list(map(self._place, own)), [3 + FULL_AREA * r["weight"] for r in own]
            axes.scatter(
                *zip(*places, strict=True), areas, label=prior.capitalize(), linewidth=0.8, **look
            )
            colour, sigma = "black" if prior == "true" else COLOURS[1], own[0][f"sigma_{self.part}"]
            for place in places if sigma and len(own[0][self.part]) > 1 else ():
                # As an artist, so that a wide spread does not stretch the axes.
                axes.add_artist(
                    Circle(place, sigma, fill=False, color=colour, linewidth=0.5, linestyle=":")
                )


def _title(row: Row, tables: Results, has_seeds: bool) -> str:
    from dualicl.figures.shared import words

    name = words.literal(words.spelt(tables.series[row["series"]]["title"].partition(" (")[0]))
    point = words.point_label({key: row[key] for key in tables.swept})
    step = f"step {row['step']:,}" if row["step"] else ""
    share = f"{round(100 * row['unexplained'], 2):.3g}"
    seed = f"Seed {row['seed']}: " if has_seeds and row["seed"] is not None else ""
    discount = f"\ndiscount {row['discount']:.2f}" if row.get("discount") not in (None, 1) else ""
    return ", ".join(filter(None, (name, point, step))) + f"\n{seed}{share}% unexplained{discount}"
