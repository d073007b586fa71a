"""The bases of metrics that need a predictor's whole distribution."""

from typing import Any, cast

from pydantic.json_schema import SkipJsonSchema

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.prediction import Distribution
from dualicl.core.records import Array, Floats
from dualicl.metrics.base import Metric, MetricInput

#: Sets this stream apart from those of the metrics that make up prompts.
LABEL_NOISE = 1


class OfDistribution(Metric):
    reads = Distribution
    needs = "a distribution"
    suits_all_or_none = True

    def distribution(self, scored: MetricInput) -> Distribution:
        return cast(Distribution, scored.prediction)

    def finite(self, nats: Floats, scored: MetricInput) -> Floats:
        if (nats == float("inf")).any():
            raise JobError(
                f"{self.kind} at k = {scored.k} is infinite: the predictor gives no probability to "
                "a label that can occur. Smooth it, as by adding a small count to every class"
            )
        return nats


class OfNoisyLabel(OfDistribution):
    """Scores the query's label as the world draws it, whatever the examples show."""

    # Planning fills in both.
    #: Whether the prompts' own labels are drawn that way.
    is_shown: SkipJsonSchema[bool]
    #: The standard deviation to add to a clean label otherwise, if it is a single one.
    noise: SkipJsonSchema[float | None]

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        is_shown, noise = context.prompts.label_distribution(context.world)
        return values | {"is_shown": is_shown, "noise": noise}

    @property
    def needs_sequences(self) -> bool:
        return self.noise is None

    def label(self, scored: MetricInput) -> Array:
        if self.is_shown and isinstance(scored.prompts, Sequences):
            return scored.prompts.y[:, scored.k]
        draws = Draws(scored.seed, Stream.EVALUATION, scored.prompts.first, 0, LABEL_NOISE)
        return scored.clean + self.noise * draws.normal(len(scored.clean))
