"""The exact asymptote of the risk: k² risk → Δq' S⁻¹ Δq / δ_w². It is not a bound."""

from typing import Literal

from dualicl.bounds._bound import Bound, Facts, Setting, per_group, require
from dualicl.bounds._conditions import require_clean_labels, require_spreads
from dualicl.bounds._large_k import limit_offset, limit_weights


class LargeKLimit(Bound):
    kind: Literal["large_k_limit"] = "large_k_limit"

    metric = "risk"
    title = "Large-k asymptote"
    standing = "asymptotic"

    def check(self, setting: Setting) -> None:
        require_clean_labels(setting)
        require_spreads(setting)

    def value(self, setting: Setting, k: int) -> float:
        require(k > 0, "the prompt has at least one example")
        return _constant(setting) / k**2

    def facts(self, setting: Setting) -> Facts:
        return {"constant": _constant(setting), **per_group("q", limit_weights(setting))}


def _constant(setting: Setting) -> float:
    eigenvalues, _ = setting.geometry.spectrum
    return float(((limit_offset(setting) / setting.world.delta_w) ** 2 / eigenvalues).sum())
