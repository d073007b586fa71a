"""A language model fine-tuned on the demonstrations, and how like in-context learning that is."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.core.context import Context
from dualicl.core.episodes import Answer, Case, Item
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, Positive
from dualicl.llm import prompting
from dualicl.llm.cached_client import CachedClient
from dualicl.llm.model import without_auto_precision
from dualicl.llm.replies import method_version
from dualicl.llm.requests import COMPARISON_VERSION, Comparison
from dualicl.predictors.base import Needs
from dualicl.predictors.shared.text import (
    UsesModel,
    favouring_short_labels,
    needs_of,
    require_options,
    require_weights,
)
from dualicl.prompts.demonstrations import Demonstrations

SIMILARITIES = ("sim_aou", "sim_aou_random", "sim_am", "sim_am_before")
#: Three settings, and the backward passes.
PASSES = 3.5


class FineTuned(UsesModel):
    """Dai et al.'s protocol: one pass of SGD on the key and value projections. It answers without
    demonstrations in its prompt, and scores labels per token.
    """

    kind: Literal["fine_tuned"] = "fine_tuned"
    #: The learning rate.
    lr: Positive = 0.01

    measures = SIMILARITIES
    has_rivals = True

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        values = require_options(super().expand(values, short, context), context)
        if context and isinstance(
            model := without_auto_precision(values.get("model", {}), context), dict
        ):
            values["model"] = {"precision": "float32"} | model  # half would round the steps away
        return values

    @model_validator(mode="after")
    def _check_setting(self, info: Any) -> Self:
        if info.context:
            require_weights(self.model, "Fine-tuning")
            if info.context.prompts.k[0] == 0:
                raise BadKeyError("kind", "fine_tuned needs examples: leave 0 out of prompts.k")
        return self

    def remarks(self, prompts: Demonstrations) -> tuple[str, ...]:
        return favouring_short_labels(prompts, "fine_tuned scores labels per token")

    def needs(self, prompts: Demonstrations) -> Needs:
        return needs_of(self.model, prompts, "direct", PASSES)

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        client = CachedClient(self.model, setup)
        for case in cases:
            layout, queries = case.episode.layout, case.episode.queries
            options = tuple(tuple(prompting.direct("", query, layout)) for query in queries)
            request = Comparison(
                prompting.preamble(case.shown, layout),
                tuple(prompting.example(item, layout) for item in case.shown),
                options,
                self.lr,
                case.episode.seed,
                method_version(COMPARISON_VERSION, chain(*options)),
            )
            if (reply := client.replies.get(request)) is None:
                from dualicl.llm.fine_tuning import compare

                if reply := compare(client.loaded, request):
                    client.replies.keep(request, reply)
            if reply := client.fitting(reply):
                yield from map(_answer, queries, reply["queries"])
            else:
                yield from [Answer(None, too_long=True)] * len(queries)
        facts |= client.facts | {"device": client.device_name}


def _answer(query: Item, found: dict[str, Any]) -> Answer:
    zero_shot, in_context, tuned = (query.options[s.index(max(s))] for s in found["scores"])
    rivals = {"zero_shot": zero_shot, "in_context": in_context}
    return Answer(tuned, measures={name: found[name] for name in SIMILARITIES}, rivals=rivals)
