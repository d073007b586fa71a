"""Akyürek et al.'s squared prediction difference: the squared gap to a reference, divided by d."""

from typing import Literal

from dualicl.metrics.base import MetricInput, Paired, Samples


class Spd(Paired):
    """Gives ``spd_to_<name>``, for `bayes` and each of `compare_with`."""

    kind: Literal["spd"] = "spd"

    def measure(self, scored: MetricInput) -> Samples:
        d = len(scored.prompts.query(scored.position))
        for name, (answer, _) in scored.references.items():
            yield f"spd_to_{name}", scored.prediction.squared_gap(answer) / d
