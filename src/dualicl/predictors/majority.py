"""The baseline that ignores the input: the option that the demonstrations show most often."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.episodes import Answer, Case
from dualicl.core.setup import Setup
from dualicl.predictors.shared.text import TextPredictor, require_options


class Majority(TextPredictor):
    """Ties are broken at random for each query, so with no demonstrations it is chance."""

    kind: Literal["majority"] = "majority"
    has_probabilities = True

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        return require_options(super().expand(values, short, context), context)

    def answer(
        self, cases: Sequence[Case], setup: Setup, facts: dict[str, Any]
    ) -> Iterator[Answer]:
        generator = Draws(setup.seed, Stream.EVALUATION).generator
        for case in cases:
            counts = Counter(item.output for item in case.shown)
            for query in case.episode.queries:
                most = max(counts[option] for option in query.options)
                tied = [option for option in query.options if counts[option] == most]
                chances = {option: (option in tied) / len(tied) for option in query.options}
                yield Answer(tied[generator.integers(len(tied))], probabilities=chances)
