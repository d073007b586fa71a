"""The paper's Ψ_μ and Ψ_w: the evidence for one group against each, from inputs and labels."""

from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.core.spec import BadKeyError, Count
from dualicl.metrics.base import MetricInput, Samples, each_row, numbered
from dualicl.metrics.shared.of_posterior import OfPosterior


class LogOdds(OfPosterior):
    kind: Literal["log_odds"] = "log_odds"
    group: Count = 1
    needs = "bayes on a linear_mixture that has this group"

    @model_validator(mode="after")
    def _check_group(self, info: Any) -> Self:
        if info.context and self.group > info.context.world.groups:
            raise BadKeyError("group", f"the world has {info.context.world.groups} groups")
        return self

    def applies_to(self, predictor: Any) -> bool:
        # A wrong prior can have fewer groups than the world.
        return super().applies_to(predictor) and self.group <= predictor.world.groups

    def names(self, world: Any) -> tuple[str, ...]:
        return numbered("input_log_odds", world.groups) + numbered("label_log_odds", world.groups)

    def measure(self, scored: MetricInput) -> Samples:
        posterior = scored.prediction.posterior
        for stem, evidence in (
            ("input_log_odds", posterior.input_evidence()),
            ("label_log_odds", posterior.label_evidence()),
        ):
            yield from each_row(stem, evidence[self.group - 1] - evidence)
