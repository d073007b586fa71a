"""The exact asymptote of the retrieval risk: v'Sv + 2 v·Δq / (k δ_w). It is not a bound."""

from typing import Literal

from dualicl.bounds._bound import Bound, Facts, Setting, per_group, require
from dualicl.bounds._conditions import require_clean_labels, require_spreads, require_target
from dualicl.bounds._large_k import limit_offset, limit_weights


class LargeKLimitBiased(Bound):
    kind: Literal["large_k_limit_biased"] = "large_k_limit_biased"

    metric = "retrieval_risk"
    title = "Large-k asymptote, biased labels"
    standing = "asymptotic"

    def check(self, setting: Setting) -> None:
        require_target(setting)
        require_clean_labels(setting)
        require_spreads(setting)

    def value(self, setting: Setting, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        limit, constant = _coefficients(setting)
        value = limit + constant / k
        require(value >= 0, "the prompt is long enough for the asymptote not to be negative")
        return value

    def facts(self, setting: Setting) -> Facts:
        limit, constant = _coefficients(setting)
        return {"limit": limit, "constant": constant, **per_group("q", limit_weights(setting))}


def _coefficients(setting: Setting) -> tuple[float, float]:
    """Of 1 and of 1/k."""
    geometry = setting.geometry
    v = -geometry.offsets[setting.target]
    overlap = v @ geometry.spectrum[1] @ limit_offset(setting)
    return float(geometry.mean_square(v)), float(2 * overlap / setting.world.delta_w)
