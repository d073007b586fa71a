"""The prior's centres and the prompts' task, in up to three dimensions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dualicl.figures.shared.spatial import Spatial
from dualicl.results.selection import Results, distinct, one_or_many

SYMBOLS = {"mu": r"\mu", "w": "w"}


class Geometry(Spatial):
    kind: Literal["geometry"] = "geometry"
    parts: Annotated[
        tuple[Literal["mu", "w"], ...], Field(min_length=1), BeforeValidator(one_or_many)
    ] = ("mu", "w")

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import space, style, words

        panels = []
        for part in self.parts:
            rows = self.points(tables, part)
            # Without `columns`, one panel shows the first world with all of the sweep's tasks.
            for column in distinct(rows, self.columns) if self.columns else [None]:
                here = [row for row in rows if row.get(self.columns or "") == column]
                d = len(here[0]["coordinates"])
                panels.append((part, column, d, [r for r in here if len(r["coordinates"]) == d]))

        figure = style.new_figure(3.0 * len(panels) + 0.2, 3.1)
        for index, (part, column, d, rows) in enumerate(panels):
            symbol = SYMBOLS[part]
            axes = space.add_panel(figure, len(panels), index, d, symbol, space.reach_of(rows))
            first = [r for r in rows if all(r[key] == rows[0][key] for key in tables.swept)]
            space.draw_centres(axes, [row for row in first if row["point"] != "task"])
            tasks = {tuple(r["coordinates"]): r for r in rows if r["point"] == "task"}
            keys = [key for key in tables.swept if len(distinct(tasks.values(), key)) > 1]
            for (task, row), colour in zip(tasks.items(), style.palette(len(tasks)), strict=True):
                label = words.point_label({key: row[key] for key in keys})
                axes.plot(
                    *space.on_axes(task)[:, None],
                    "*",
                    color=colour,
                    markersize=10,
                    zorder=5,
                    label=f"Task ${symbol}^*$" + (f", {label}" if label else ""),
                )
            where = f", {words.point_label({self.columns: column})}" if self.columns else ""
            axes.set_title(f"Centres ${symbol}_m${where}")
            if d == 1:
                axes.set_yticks([])
            if tasks:
                axes.legend(loc="upper left", handlelength=1)
        return figure
