"""A user's own prompts, from a Parquet, CSV or TSV file.

They are scored against the column ``y_clean`` or, if there is none, against ``y``.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.records import Sample, Signature
from dualicl.core.spec import BadKeyError
from dualicl.prompts.base import MAX_K_VALUES, Form, LabelDistribution, PromptSource
from dualicl.usercode.files import AnyFile, UserFile, user_file

if TYPE_CHECKING:
    from dualicl.readers.prompts import PromptRows


@lru_cache(maxsize=2)
def _read(file: UserFile, signature: Signature) -> "PromptRows":
    from dualicl.readers.prompts import read_prompts

    return read_prompts(Path(file.location), signature)


class File(PromptSource):
    """By default every prompt is scored, at every k that the shortest one allows."""

    kind: Literal["file"] = "file"
    #: A row for each example, in order, with the columns ``prompt``, ``x1`` … ``xd`` and ``y``.
    path: AnyFile
    #: The world's, filled in by planning.
    examples: SkipJsonSchema[Signature]

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None or "path" not in values:
            return values
        try:
            file = user_file(values["path"], context)
            rows = _read(file, context.world.signature)
            if len(rows.names) < 2:
                raise ValueError(f"{file.location} has one prompt; a standard error needs two")
        except ValueError as error:
            raise BadKeyError("path", str(error)) from None
        shortest = int(np.clip(rows.scored_lengths.min(), 1, MAX_K_VALUES))
        defaults = {"count": len(rows.names), "k": range(shortest)}
        own = {"path": file, "examples": context.world.signature}
        return super().expand(defaults | values | own, short, context)

    @model_validator(mode="after")
    def _check_against_file(self, info: Any) -> Self:
        if info.context is None:
            return self
        rows, name = _read(self.path, self.examples), self.path.location
        if self.count > len(rows.names):
            raise BadKeyError("count", f"is {self.count:,}, but {name} has {len(rows.names):,}")
        lengths = rows.scored_lengths[: self.count]
        if lengths.min() <= self.k[-1]:
            raise BadKeyError(
                "k",
                f"scoring k = {self.k[-1]} takes {self.k[-1] + 1} labelled rows, but prompt "
                f"'{rows.names[int(lengths.argmin())]}' of {name} has {lengths.min()}",
            )
        return self

    @property
    def signature(self) -> Signature:
        return self.examples

    def label_distribution(self, world: Any) -> LabelDistribution:
        rows = _read(self.path, self.examples)
        scored = rows.rows(np.arange(self.count), self.k[-1] + 1)[:, -1]
        if (missing := np.isnan(rows.y[scored])).any():
            cause = (
                "y is missing, and a distribution is scored on y, not y_clean; fill it or lower k"
            )
            raise rows.places.error(scored[missing.argmax()], cause)
        return super().label_distribution(world)

    def _unrounded(self, seed: int) -> Iterator[tuple[int, Sample]]:
        rows, starts = _read(self.path, self.examples), self._block_starts("sequences")
        for first in starts:
            prompts = np.arange(first, min(first + starts.step, self.count))
            yield first, rows.sample(prompts, self.k[-1] + 1)

    def stream(self, seed: int, form: Form) -> str:
        return self.path.contents[:16]
