"""Theorem 5.1: risk ≤ Σ_m |w_m - w*|² E[p_m |x|² λ_max(A)²], at every k."""

from typing import Literal

from dualicl.bounds._bound import Bound, Setting
from dualicl.bounds._conditions import require_clean_labels
from dualicl.bounds._shrinkage import worst_direction_error
from dualicl.inference.linear_mixture import Posterior
from dualicl.records import Floats


class Theorem51(Bound):
    kind: Literal["theorem_5_1"] = "theorem_5_1"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1"

    def check(self, setting: Setting) -> None:
        require_clean_labels(setting)

    def samples(self, setting: Setting, posterior: Posterior) -> Floats:
        return worst_direction_error(posterior, setting.geometry.offsets)
