"""The claims that an experiment makes when it lists none of its own."""

from collections.abc import Mapping
from typing import Any

from dualicl.bounds.base import Bound
from dualicl.predictors.base import Predictor
from dualicl.results.selection import Catalogue

BOUND_RESOLUTION = 0.1
#: A predictor counts as Bayes-optimal if its gap is at most this share of the Bayes risk.
OPTIMAL_GAP = 0.05


def standard_claims(
    exact: str | None,
    predictors: Mapping[str, Predictor],
    bounds: Mapping[str, Bound],
    catalogue: Catalogue,
) -> dict[str, Any]:
    """`exact` names the predictor that is the true posterior, the yardstick for both sorts."""
    if exact is None:
        return {}
    claims: dict[str, Any] = {}
    for name, bound in bounds.items():
        if bound.metric in catalogue.series[exact] and bound.standing in ("proved", "checked"):
            claims[f"{name}_holds"] = {
                "kind": "below",
                "says": f"The Bayes {bound.metric} is at most {name}, wherever that applies",
                "source": bound.title,
                "left": f"{exact}.{bound.metric}",
                "right": f"{name}.{bound.metric}",
                "resolution": BOUND_RESOLUTION,
            }
    for name in predictors.keys() - {exact} if "risk" in catalogue.series[exact] else ():
        claims[f"{name}_is_bayes_optimal"] = {
            "kind": "below",
            "says": f"{name} is Bayes-optimal here, to within {OPTIMAL_GAP:.0%} of the Bayes risk",
            "source": "Standard check",
            "left": f"{name}.gap_to_bayes",
            "right": {"of": f"{exact}.risk", "times": OPTIMAL_GAP},
            "mean_over_k": True,
        }
    return claims
