"""The base of metrics that keep a prompt's examples and put other queries to the predictor."""

from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from pydantic import Field

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.records import Floats
from dualicl.core.spec import Count
from dualicl.inference.shared.least_squares import least_squares_weights
from dualicl.metrics.base import Metric, MetricInput, Samples
from dualicl.metrics.shared.questioning import among_first, answers_to
from dualicl.prompts.shifted import Shifted
from dualicl.worlds.shared.functions import FunctionClass, Functions

#: For each prompt and k, in estimates of cost.
USUAL_QUERIES = 4


class Subject(NamedTuple):
    """The probed prompts at one k."""

    scored: MetricInput
    x: Floats  # (prompts, k, d)
    query: Floats  # (prompts, d): the prompt's own
    truth: Functions
    #: The same for every predictor, so that their results are paired.
    draws: Draws

    def ask(self, queries: Floats) -> Floats:
        return answers_to(queries, self.scored.predict, self.scored)

    def projected_w(self) -> Floats:
        """The part of a linear function's w that lies in the span of the examples."""
        return least_squares_weights(self.x, self.truth(self.x))


class Requery(Metric):
    #: Filled in by planning: the prompts.
    source: Shifted
    #: How many of the first prompts get new queries. They must be `prior` or `shifted` prompts from
    #: a function class, without rounding.
    prompts: Count = Field(500, ge=2)
    reads_first_prompts = True
    needs_linear: ClassVar[bool] = False

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        source = context.prompts
        if source.kind not in ("prior", "shifted") or not isinstance(source.world, FunctionClass):
            raise ValueError("this metric needs prior or shifted prompts from a function class")
        if source.decimals is not None:
            raise ValueError("this metric makes up exact queries, and these prompts are rounded")
        if cls.needs_linear and source.world.kind != "linear_functions":
            raise ValueError(f"this metric needs linear_functions, not {source.world.kind}")
        if source.kind == "prior":
            source = Shifted(world=source.world, shift="none")
        return {**values, "source": source}

    def probe(self, subject: Subject) -> Samples:
        raise NotImplementedError

    def extra_prompts(self, source: Any) -> float:
        return self.prompts * USUAL_QUERIES * len(source.k) / 2

    def measure(self, scored: MetricInput) -> Samples:
        block, k = cast(Sequences, scored.prompts), scored.k
        if not (count := among_first(self.prompts, scored)):
            return
        draws = Draws(scored.seed, Stream.EVALUATION, block.first, k)
        x = block.x[:count]
        yield from self.probe(Subject(scored, x[:, :k], x[:, k], self._truth(scored, count), draws))

    def _truth(self, scored: MetricInput, count: int) -> Functions:
        """The functions of the block's first `count` prompts, drawn again from its stream."""
        block = cast(Sequences, scored.prompts)
        draws = Draws(scored.seed, Stream.PROMPTS, block.first)
        functions = self.source.sample_functions(draws, len(block.x))
        if not np.allclose(functions(block.x[:, scored.k, None])[:, 0], scored.clean):
            raise JobError(f"{self.kind}: these prompts were not drawn from the metric's source")
        unprobed = ((0, len(block.x) - count), (0, 0), (0, 0))
        return lambda x: functions(np.pad(x, unprobed))[:count]
