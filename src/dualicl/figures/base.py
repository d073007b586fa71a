"""What every kind of figure offers. Kinds import matplotlib only to draw, so planning is quick."""

from typing import Annotated, Any

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Spec, Unkeyed
from dualicl.results.selection import Catalogue, Results, Where, select


class Figure(Spec):
    kind: str
    #: Shown in the report.
    caption: Annotated[str, Unkeyed] = ""
    #: What it reproduces, such as "Figure 3b of the paper".
    source: Annotated[str, Unkeyed] = ""
    #: The swept key that gets a column of panels for each of its values.
    columns: str | None = None
    where: Where = {}  # noqa: RUF012 (pydantic copies defaults)

    @property
    def averages_over_k(self) -> bool:
        """Whether it reads the table of averages, which is written only on demand."""
        return False

    def check(self, catalogue: Catalogue) -> None:
        """Raise ValueError if the experiment will not give what this figure asks for."""
        catalogue.check_swept("columns", self.columns)
        catalogue.check_where(self.where)

    def check_one_value_each(self, catalogue: Catalogue, but: str | None) -> None:
        """For kinds that have no way to tell the points of a sweep apart within a panel."""
        for key, values in catalogue.swept.items():
            if key != but and len(self.where.get(key, values)) > 1:
                raise BadKeyError("where", f"choose one value of {key}")

    def rows(self, tables: Results, name: str) -> list[Row]:
        return select(tables.read(name), self.where)

    def draw(self, tables: Results) -> Any:
        """A matplotlib figure."""
        raise NotImplementedError
