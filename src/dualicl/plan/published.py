"""Curves that others measured, to stand beside ours. They are always titled as published."""

from typing import Self

from pydantic import model_validator

from dualicl.core.records import Row
from dualicl.core.spec import BadKeyError, Natural, Spec, Vector


class Published(Spec):
    """A curve that others measured. It joins the tables with no standard error."""

    #: Its name in legends, to which "(published)" is added.
    title: str
    #: Where it was published.
    source: str
    #: The numbers of examples, rising.
    k: tuple[Natural, ...]
    #: Metric -> its value at each k.
    values: dict[str, Vector]

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if list(self.k) != sorted(set(self.k)):
            raise BadKeyError("k", "must rise")
        for metric, values in self.values.items():
            if len(values) != len(self.k):
                raise BadKeyError(f"values.{metric}", f"has {len(values)}, but k has {len(self.k)}")
        return self

    def rows(self) -> list[Row]:
        """Without a standard error, which is unknown rather than zero."""
        return [
            {"metric": metric, "k": k, "value": value}
            for metric, values in sorted(self.values.items())
            for k, value in zip(self.k, values, strict=True)
        ]
