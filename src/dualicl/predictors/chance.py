"""The baseline that guesses uniformly. In macro-F1 it tends to beat a constant answer."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from dualicl.core.episodes import Answer, Case
from dualicl.core.setup import Setup
from dualicl.predictors.majority import Majority


class Chance(Majority):
    kind: Literal["chance"] = "chance"  # type: ignore[assignment]

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        return super().answer([case._replace(k=0) for case in cases], setup, facts)
