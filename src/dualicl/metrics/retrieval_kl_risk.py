"""As `kl_risk`, from the mean chain of the target group."""

from typing import Any, Literal

from dualicl.core.context import Context
from dualicl.metrics.kl_risk import KlRisk


class RetrievalKlRisk(KlRisk):
    kind: Literal["retrieval_kl_risk"] = "retrieval_kl_risk"  # type: ignore[assignment]

    @classmethod
    def chain(cls, context: Context) -> Any:
        if not context.prompts.target_group or context.world.kind != "markov_mixture":
            raise ValueError("retrieval_kl_risk needs a markov_mixture and prompts.target_group")
        return context.world.mean_chains[context.prompts.target_group - 1].tolist()
