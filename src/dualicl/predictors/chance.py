"""The baseline that guesses uniformly. In macro-F1 it tends to beat a constant answer."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from dualicl.core.episodes import Answer, Case
from dualicl.llm.cached_client import Place
from dualicl.predictors.majority import Majority


class Chance(Majority):
    kind: Literal["chance"] = "chance"  # type: ignore[assignment]

    def answer(
        self, cases: Sequence[Case], place: Place, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        return super().answer([case._replace(k=0) for case in cases], place, facts)
