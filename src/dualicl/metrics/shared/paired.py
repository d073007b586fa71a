"""The base of metrics that compare a predictor with each of its references."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import model_validator

from dualicl.metrics.base import Metric


class Paired(Metric):
    """Fills ``<stem>_to_<reference>`` for each of its stems."""

    @model_validator(mode="after")
    def _check_real(self, info: Any) -> Self:
        if info.context:
            info.context.world.signature.require_real(self.kind)
        return self

    @property
    def stems(self) -> tuple[str, ...]:
        return (self.kind,)

    def names(self, world: Any) -> tuple[str, ...]:
        return ()

    def paired_names(self, references: Iterable[str]) -> tuple[str, ...]:
        return tuple(f"{stem}_to_{name}" for name in references for stem in self.stems)
