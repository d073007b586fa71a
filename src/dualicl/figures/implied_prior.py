"""Each implied prior beside the true one: a panel for each predictor and step of training."""

from collections import defaultdict
from itertools import combinations
from typing import Any, Literal

import numpy as np

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Count
from dualicl.figures.base import Figure
from dualicl.results.rounding import rounded
from dualicl.results.selection import Catalogue, Names, Results

MAX_PANELS, PANELS_ACROSS = 40, 4
#: Of the marker of a group whose weight is 1, in square points.
FULL_AREA = 260
#: Shares below this are not written out.
LEAST_SHARE = 1e-5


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
        size = (1.9, 2.4) if len(panels) > 1 else (2.5, 3.0)
        grid = Grid(
            self.style, 1, len(panels), size, across=PANELS_ACROSS, share_x=True, share_y=True
        )
        (block,) = grid.rows
        has_coins = panels[0][0].get("density") is not None
        for axes, rows in zip(block, panels, strict=True):
            (draw_biases if has_coins else self._draw_panel)(axes, rows)
            horizontal, vertical = bias_labels(rows[0]) if has_coins else self._axis_labels(rows[0])
            axes.set(title=_title(rows[0], tables, has_seeds), xlabel=horizontal, ylabel=vertical)
        if has_coins:
            block[0].set_ylim(bottom=0)
            key = "Band and brackets: 95% of refits"
        else:
            self._set_limits(block, self.data(tables))
            key = "Area and number: weight"
            if any(axes.patches for axes in block):
                key += ". Dotted: one standard deviation"
            key += ".\nBars, shading and ranges: 95% of refits"
        grid.add_legend(
            block[0].get_legend_handles_labels()[0], f"{key}. Percentages: variance unexplained"
        )
        figure = grid.finish()
        if not has_coins and all(len(rows[0][self.part]) > 1 for rows in panels):
            # Only now, as the layout misjudges the margins of axes whose shape is fixed.
            figure.set_layout_engine("none")
            for axes, rows in zip(block, panels, strict=True):
                axes.set_aspect("equal")
                axes.apply_aspect()
                self._show_weights(axes, [r for r in rows if (r.get("groups_high") or 0) > 1])
        return figure

    def _panels(self, tables: Results) -> list[list[Row]]:
        panels: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
        seeds: dict[tuple[Any, ...], Any] = {}
        for row in self.rows(tables, "priors"):
            place = (row["series"], *(row[key] for key in tables.swept))
            is_shown = row["series"] in (self.series or tables.series)
            if is_shown and seeds.setdefault(place, row["seed"]) == row["seed"]:
                panels[*place, row["step"]].append(row)
        order = sorted(panels, key=lambda at: self.series.index(at[0])) if self.series else panels
        return [panels[at] for at in order][:MAX_PANELS]

    def _place(self, row: Row, end: str = "") -> tuple[float, float]:
        """`end` names an end of the interval."""
        centre = row[self.part + end]
        if len(centre) == 1:
            return centre[0], row["weight" + end]
        first, second = (centre[min(number, len(centre)) - 1] for number in self.coordinates)
        return first, second

    def _set_limits(self, block: list[Any], rows: list[Row]) -> None:
        """Equal spans where both axes are coordinates. A long bar may leave the frame."""
        places = np.array(list(map(self._place, rows)))
        middle, span = (places.max(axis=0) + places.min(axis=0)) / 2, np.ptp(places, axis=0)
        has_weights = any(len(row[self.part]) == 1 for row in rows)
        reach = 0.85 * (span[0] if has_weights else span.max()) or 1.0
        for axes in block:
            axes.set_xlim(middle[0] - reach, middle[0] + reach)
            axes.set_ylim((0, 1.15) if has_weights else (middle[1] - reach, middle[1] + reach))
            axes.locator_params(nbins=4, steps=[1, 2, 5, 10])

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
        if implied := [row for row in rows if row.get("weight_low") is not None]:
            self._draw_intervals(axes, implied)

    def _draw_intervals(self, axes: Any, rows: list[Row]) -> None:
        from matplotlib.patches import Wedge

        from dualicl.figures.shared.biases import BAND

        # An interval without ends runs out of any frame.
        far = 1e3 * (np.abs([self._place(row) for row in rows]).max() or 1)
        least, most = (min(rows[0][f"sigma_{self.part}_{end}"], far) for end in ("low", "high"))
        for row in rows:
            place = self._place(row)
            low, high = (np.clip(self._place(row, end), -far, far) for end in ("_low", "_high"))
            bars = [low[0], high[0], np.nan, *[place[0]] * 2], [*[place[1]] * 3, low[1], high[1]]
            axes.plot(*bars, color=BAND["color"], linewidth=0.9, zorder=5)
            if len(row[self.part]) == 1:
                continue
            axes.add_artist(
                Wedge(place, most, 0, 360, width=most - least, **BAND | {"alpha": 0.15})
            )

    def _show_weights(self, axes: Any, rows: list[Row]) -> None:
        """Their intervals in figures or, where those have no room, their upper ends as discs."""
        from dualicl.figures.shared.biases import BAND

        labels = [self._label(axes, row, rows) for row in rows]
        boxes = [label.get_window_extent() for label in labels]
        is_inside = all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())
        if not is_inside or any(one.overlaps(other) for one, other in combinations(boxes, 2)):
            for label, row in zip(labels, rows, strict=True):
                label.remove()
                axes.scatter(*self._place(row), 3 + FULL_AREA * row["weight_high"], **BAND)

    def _label(self, axes: Any, row: Row, rows: list[Row]) -> Any:
        """Above the upper groups, and below the lower ones."""
        from dualicl.figures.shared.style import small_size

        place = self._place(row)
        side = 1 if place[1] >= np.mean([self._place(other)[1] for other in rows]) else -1
        return axes.annotate(
            " to ".join(dict.fromkeys(f"{row[end]:.2f}" for end in ("weight_low", "weight_high"))),
            place,
            (0, side * (3 + FULL_AREA**0.5 / 2)),
            textcoords="offset points",
            ha="center",
            va="bottom" if side > 0 else "top",
            fontsize=small_size(self.style),
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 0.6},
            zorder=6,
        )


def _title(row: Row, tables: Results, has_seeds: bool) -> str:
    from dualicl.figures.shared import words

    name = words.series_label(tables, row["series"], note=False)
    point = words.point_label({key: row[key] for key in tables.swept})
    seed = f"seed {row['seed']}" if has_seeds and row["seed"] is not None else ""
    step = f"step {row['step']:,}" if row["step"] else ""
    lines = [", ".join(filter(None, (name, point, seed, step)))]
    lines.append(f"Fit: {_percentage(row, 'unexplained')}")
    if row.get("true_unexplained") is not None:
        lines.append(f"True prior: {_percentage(row, 'true_unexplained')}")
        lines.append(f"Difference: {_percentage(row, 'gain')}")
    if row.get("discount") not in (None, 1):
        ends = " [{discount_low:.2f}, {discount_high:.2f}]" if "discount_low" in row else ""
        lines.append(("Discount: {discount:.2f}" + ends).format(**row))
    return "\n".join(lines)


def _percentage(row: Row, column: str) -> str:
    share, error = row[column], row.get(f"{column}_stderr") or 0
    if abs(share) + error < LEAST_SHARE:
        return f"< {100 * LEAST_SHARE:g}%"
    return "±".join(filter(None, rounded(100 * share, 100 * error, 3).cells())) + "%"
