"""Appendix L.1: Theorem 5.1 with w_m - w* and A restricted to the span of the inputs."""

from typing import Literal

from dualicl.bounds._bound import Bound, Facts, Setting
from dualicl.bounds._conditions import require_clean_labels
from dualicl.bounds._shrinkage import worst_direction_error
from dualicl.inference.linear_mixture import Posterior
from dualicl.records import Floats


class Theorem51Subspace(Bound):
    kind: Literal["theorem_5_1_subspace"] = "theorem_5_1_subspace"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1, subspace form"

    def check(self, setting: Setting) -> None:
        require_clean_labels(setting)

    def samples(self, setting: Setting, posterior: Posterior) -> Floats:
        return worst_direction_error(posterior, setting.geometry.offsets, setting.geometry.basis)

    def facts(self, setting: Setting) -> Facts:
        return {"dimension": float(setting.geometry.basis.shape[1])}
