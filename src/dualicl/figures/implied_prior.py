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
    #: Which centres are drawn.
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

    def shows(self, series: str, metric: str) -> bool:
        return metric.startswith("prior_") and series in (self.series or [series])

    def data(self, tables: Results) -> list[Row]:
        return [row for rows in self._panels(tables) for row in rows]

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared.biases import bias_labels, draw_biases
        from dualicl.figures.shared.layout import Grid

        panels = self._panels(tables)
        has_seeds = len({row["seed"] for row in self.rows(tables, "priors")} - {None}) > 1
        size = (1.9 if len(panels) > 1 else 2.5, 2.1)
        grid = Grid(
            self.style, 1, len(panels), size, across=PANELS_ACROSS, share_x=True, share_y=True
        )
        (block,) = grid.rows
        has_coins = panels[0][0].get("density") is not None
        for axes, rows in zip(block, panels, strict=True):
            (draw_biases if has_coins else self._draw_panel)(axes, rows)
            horizontal, vertical = bias_labels(rows[0]) if has_coins else self._axis_labels(rows[0])
            axes.set(title=_title(rows[0], tables, has_seeds), xlabel=horizontal, ylabel=vertical)
        if not has_coins:
            self._set_limits(block[0], self.data(tables))
        key = "Area: weight" + ". Dotted: one standard deviation" * any(a.patches for a in block)
        grid.add_legend(block[0].get_legend_handles_labels()[0], None if has_coins else key)
        return grid.finish()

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

    name = words.series_label(tables, row["series"], note=False)
    point = words.point_label({key: row[key] for key in tables.swept})
    step = f"step {row['step']:,}" if row["step"] else ""
    share = f"{round(100 * row['unexplained'], 2):.3g}"
    seed = f"Seed {row['seed']}: " if has_seeds and row["seed"] is not None else ""
    discount = f"\ndiscount {row['discount']:.2f}" if row.get("discount") not in (None, 1) else ""
    return ", ".join(filter(None, (name, point, step))) + f"\n{seed}{share}% unexplained{discount}"
