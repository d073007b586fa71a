"""The claims that an experiment makes when it lists none of its own."""

from collections.abc import Mapping
from typing import Any

from dualicl.bounds.base import Bound
from dualicl.predictors.base import Predictor
from dualicl.results.selection import Catalogue

BOUND_RESOLUTION = 0.1
#: A predictor counts as Bayes-optimal if its gap is at most this share of the Bayes risk.
OPTIMAL_GAP = 0.05
#: No sample can show an error rate of 0, so with class labels this much more is allowed.
OPTIMAL_ERRORS = 0.01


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
    for name in predictors.keys() - {exact}:
        rule = _by_risk if "risk" in catalogue.series[exact] else _by_error_rate
        claims[f"{name}_is_bayes_optimal"] = {"source": "Standard check", **rule(name, exact)}
    return claims


def _by_risk(name: str, exact: str) -> dict[str, Any]:
    return {
        "kind": "below",
        "says": f"{name} is Bayes-optimal at each k, to within {OPTIMAL_GAP:.0%} of the Bayes risk",
        "left": f"{name}.gap_to_bayes",
        "right": {"of": f"{exact}.risk", "times": OPTIMAL_GAP},
    }


def _by_error_rate(name: str, exact: str) -> dict[str, Any]:
    return {
        "kind": "close",
        "says": f"{name} is Bayes-optimal at each k, to within {OPTIMAL_GAP:.0%} of the Bayes "
        f"error rate plus {OPTIMAL_ERRORS:g}",
        "left": f"{name}.error_rate",
        "right": f"{exact}.error_rate",
        "within": OPTIMAL_GAP,
        "absolute": OPTIMAL_ERRORS,
    }
