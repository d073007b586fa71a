"""The martingale property (Falck et al., 2024): a learner expects no news from its own samples.

The query gets a label from the predictor's distribution, joins the examples, and is asked again.
``martingale_update`` is the mean squared change in the answer. ``martingale_drift`` is the square
of the mean change, which is 0 for Bayes unless the inputs themselves tell the groups apart.
"""

from typing import Any, Literal, cast

import numpy as np
from pydantic import Field

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.errors import JobError
from dualicl.core.prediction import Distribution
from dualicl.core.spec import Count
from dualicl.metrics.base import MetricInput, Samples
from dualicl.metrics.shared.of_distribution import OfDistribution
from dualicl.metrics.shared.questioning import among_first
from dualicl.predictors.base import Predictor

#: Of the Gauss-Hermite rule over each component of a real label's distribution.
NODES = 10
#: Each label that the query may get costs a pass of the predictor.
MAX_LABELS = 320
#: As a share of the update, a drift this small is rounding.
ROUNDING = 1e-22


class Martingale(OfDistribution):
    kind: Literal["martingale"] = "martingale"
    needs = f"a distribution of at most {MAX_LABELS // NODES} components, for any new prompt"
    #: How many of the first prompts are continued. Each k costs a pass of the model for each label.
    prompts: Count = Field(200, ge=2)
    reads_first_prompts = True

    @classmethod
    def planned(cls, values: dict[str, Any], context: Context) -> dict[str, Any]:
        world = context.world
        if world.memory or world.has_delimiters:
            raise ValueError(
                "martingale needs examples that are exchangeable, such as coin flips; in this "
                f"{world.kind} world a symbol depends on those before it. Try order_sensitivity"
            )
        if len(context.prompts.k) < 2:
            raise ValueError(
                "martingale needs two values of k, since it is not measured at the last"
            )
        if (world.signature.label_classes or 0) > MAX_LABELS:
            raise ValueError(f"martingale is limited to {MAX_LABELS} classes")
        return values

    def applies_to(self, predictor: Predictor) -> bool:
        assumed = getattr(predictor, "world", None)
        components = assumed.groups if assumed and assumed.signature.has_real_labels else 0
        fits = NODES * components <= MAX_LABELS and predictor.kind != "table"
        return fits and super().applies_to(predictor)

    def names(self, world: Any) -> tuple[str, ...]:
        return ("martingale_drift", "martingale_update")

    def extra_prompts(self, source: Any) -> float:
        return self.prompts * (source.signature.label_classes or 4 * NODES) * len(source.k) / 2

    def measure(self, scored: MetricInput) -> Samples:
        block, k = cast(Sequences, scored.prompts), scored.k
        # After the last k, one more example might not fit in a network's context.
        if k == block.ks[-1] or not (count := among_first(self.prompts, scored)):
            return
        distribution = cast(Distribution, scored.prediction.first(count))
        labels, weights = distribution.quadrature(NODES)
        if len(labels) > MAX_LABELS:
            raise JobError(
                f"martingale is limited to distributions of {MAX_LABELS // NODES} components"
            )
        rows = np.r_[: k + 1, k]
        x, y = (np.concatenate([part[:count, rows]] * len(labels)) for part in (block.x, block.y))
        y[:, k] = labels.ravel()
        (after,) = scored.predict(Sequences((k + 1,), x, y, block.first))
        # (classes or 1, labels, prompts)
        changes = after.mean.reshape(-1, *labels.shape) - distribution.mean.reshape(-1, 1, count)
        drift = ((weights * changes).sum(axis=1) ** 2).sum(axis=0)
        update = (weights * changes**2).sum(axis=(0, 1))
        yield "martingale_drift", np.where(drift > ROUNDING * update, drift, 0)
        yield "martingale_update", update
