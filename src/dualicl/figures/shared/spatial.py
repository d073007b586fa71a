"""The base of figures that draw a world's centres."""

from dualicl.core.records import Row
from dualicl.figures.base import Figure
from dualicl.results.selection import Catalogue, Results


class Spatial(Figure):
    def check(self, catalogue: Catalogue) -> None:
        super().check(catalogue)
        shown = self.where.get("world.d") or catalogue.dimensions
        if min(shown, default=4) > 3:
            raise ValueError("needs a linear_mixture world of at most three dimensions")

    def points(self, tables: Results, part: str) -> list[Row]:
        """The centres and tasks of `part` (mu or w), from the worlds that can be drawn."""
        rows = self.rows(tables, "geometry")
        return [row for row in rows if row["part"] == part and len(row["coordinates"]) <= 3]
