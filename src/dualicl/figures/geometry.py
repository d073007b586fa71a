"""The prior's centres and the prompts' task, in up to three dimensions."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from dualicl.core.records import Row
from dualicl.figures.base import Spatial, split
from dualicl.results.selection import Results, distinct, one_or_many

SYMBOLS = {"mu": r"\mu", "w": "w"}


class Geometry(Spatial):
    kind: Literal["geometry"] = "geometry"
    #: Which centres get a panel. They share one if they are equal, and the tasks too.
    parts: Annotated[
        tuple[Literal["mu", "w"], ...], Field(min_length=1), BeforeValidator(one_or_many)
    ] = ("mu", "w")

    def data(self, tables: Results) -> list[Row]:
        return [row for part in self.parts for row in self.points(tables, part)]

    def draw(self, tables: Results) -> Any:
        from dualicl.figures.shared import space, style, words
        from dualicl.figures.shared.layout import Grid

        places = {
            str([row["coordinates"] for row in self.points(tables, part)]) for part in self.parts
        }
        are_equal = len(places) == 1
        panels = []
        for part in self.parts[-1:] if are_equal else self.parts:
            # Without `columns`, one panel shows the first world with all of the sweep's tasks.
            for point, here in split(self.points(tables, part), self.columns):
                d = len(here[0]["coordinates"])
                panels.append((part, point, d, [r for r in here if len(r["coordinates"]) == d]))

        solid = [d == 3 for _, _, d, _ in panels]
        grid, stars = Grid(self.style, 1, len(panels), (2.8, 2.7), solid=solid), {}
        for axes, (part, point, d, rows) in zip(grid.rows[0], panels, strict=True):
            symbol = SYMBOLS[part]
            space.frame(axes, d, symbol, space.reach_of(rows))
            first = [r for r in rows if all(r[key] == rows[0][key] for key in tables.swept)]
            centres = [row for row in first if row["point"] != "task"]
            space.draw_edges(axes, centres)
            space.draw_centres(axes, centres, style.small_size(self.style))
            tasks = {tuple(r["coordinates"]): r for r in rows if r["point"] == "task"}
            keys = [key for key in tables.swept if len(distinct(tasks.values(), key)) > 1]
            for (task, row), colour in zip(tasks.items(), style.palette(len(tasks)), strict=True):
                label = words.point_label({key: row[key] for key in keys})
                if d > 1:
                    space.draw_spoke(axes, task)
                (stars[label],) = axes.plot(
                    *space.on_axes(task)[:, None],
                    "*",
                    color=colour,
                    markersize=10,
                    zorder=5,
                    label=f"Task, {label}" if label else "Task",
                )
            where = f", {words.point_label(point)}" if point else ""
            named = " = ".join(f"{SYMBOLS[p]}_m" for p in (self.parts if are_equal else [part]))
            axes.set_title(f"Centres ${named}${where}")
            if d == 1:
                axes.set_yticks([])
        grid.add_legend(list(stars.values()))
        return grid.finish(alike=False)
