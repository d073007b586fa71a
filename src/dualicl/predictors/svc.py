"""Wei et al.'s baseline for the linear task: scikit-learn's SVC with a polynomial kernel."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from dualicl.core import extras
from dualicl.core.context import Context
from dualicl.core.episodes import Answer, Case, Item
from dualicl.core.setup import Setup
from dualicl.predictors.shared.text import TextPredictor


class Svc(TextPredictor):
    kind: Literal["svc"] = "svc"

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context:
            extras.require("llm", "sklearn")
            prompts = context.prompts
            if context.world.kind != "linear_classification" or prompts.world != context.world:
                raise ValueError("svc reads the points of the linear_classification world")
            if prompts.inputs != "own" or prompts.labels in ("none", "words"):
                raise ValueError("svc needs demonstrations with their own inputs, and labels")
        return values

    @property
    def note(self) -> str:
        return "polynomial kernel"

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        from sklearn.svm import SVC

        for case in cases:
            queries, labels = case.episode.queries, [item.output for item in case.shown]
            if len(set(labels)) < 2:
                yield from (Answer((labels or query.options)[0]) for query in queries)
                continue
            fitted = SVC(kernel="poly").fit(_points(case.shown), labels)
            yield from (Answer(str(label)) for label in fitted.predict(_points(queries)))


def _points(items: Sequence[Item]) -> list[list[float]]:
    return [[float(part) for part in item.input.split(",")] for item in items]
