"""For metrics that put queries or prompts of their own to a predictor."""

from typing import Annotated, Any, cast

import numpy as np
from pydantic import BeforeValidator

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.loader import load
from dualicl.core.records import Floats
from dualicl.metrics.base import MetricInput
from dualicl.predictors.base import Predict
from dualicl.prompts.base import PromptSource

QUERIES_PER_DIMENSION = 4
AnySource = Annotated[
    PromptSource, BeforeValidator(lambda given, info: load("prompts", given, info.context))
]


def among_first(prompts: int, scored: MetricInput) -> int:
    """How many of this block's prompts are among the first `prompts` of the data set."""
    block = cast(Sequences, scored.prompts)
    return max(0, min(prompts - block.first, len(block.x)))


def answers_to(queries: Floats, predict: Predict, scored: MetricInput) -> Floats:
    """The (prompts, m) answers to (prompts, m, d) queries."""
    block, k = cast(Sequences, scored.prompts), scored.k
    count, each, d = queries.shape
    x, y = (np.repeat(part[:count, : k + 1], each, axis=0) for part in (block.x, block.y))
    x[:, k] = queries.reshape(-1, d)
    (answers,) = predict(Sequences((k,), x, y))
    return answers.mean.reshape(count, each)


def fresh_queries(source: PromptSource, count: int, scored: MetricInput) -> Floats:
    """The same for every predictor, so that their implied weights are paired too."""
    draws = Draws(scored.seed, Stream.EVALUATION, scored.prompts.first, scored.k)
    return source.rounded(source.sample(draws, count, QUERIES_PER_DIMENSION * source.signature.d)).x


def implied_weights(queries: Floats, predict: Predict, scored: MetricInput) -> Floats:
    """The (prompts, d) least-squares weights of the answers: a linear learner's own."""
    return (np.linalg.pinv(queries) @ answers_to(queries, predict, scored)[..., None])[..., 0]


def with_source(kind: str, values: dict[str, Any], context: Context) -> dict[str, Any]:
    if type(context.prompts).sample is PromptSource.sample:
        raise ValueError(
            f"{kind} draws fresh inputs, which prompts of kind {context.prompts.kind} cannot give"
        )
    return {**values, "source": context.prompts}
