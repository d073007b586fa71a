"""The risk on a fixed chain: KL(its distribution of the next symbol ‖ the predictor's)."""

from typing import Any, Literal, cast

import numpy as np
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.prediction import Categorical
from dualicl.core.spec import Matrix
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_distribution import OfDistribution
from dualicl.worlds.shared.contexts import context_at


class KlRisk(OfDistribution):
    kind: Literal["kl_risk"] = "kl_risk"
    #: Filled in by planning.
    transitions: SkipJsonSchema[Matrix]

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        return values | {"transitions": cls.chain(context)}

    @classmethod
    def chain(cls, context: Context) -> Any:
        if context.prompts.kind != "fixed_chain":
            raise ValueError("kl_risk needs prompts of kind fixed_chain")
        return context.prompts.transitions

    def measure(self, scored: MetricInput) -> Samples:
        with np.errstate(divide="ignore"):
            logs = np.log(self.transitions)
        truth = logs[context_at(cast(Sequences, scored.prompts).y, scored.k, *logs.shape)]
        nats = Categorical(truth.T).divergence(self.distribution(scored))
        yield self.kind, self.finite(nats, scored)
