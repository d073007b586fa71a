"""retrieval_risk ≤ E Σ_m p_m (x·(ŵ_m - w_α))², by Jensen's inequality alone."""

from typing import Literal

from dualicl.bounds._bound import Bound, Setting
from dualicl.bounds._conditions import require_target
from dualicl.bounds._jensen import mean_squared_error_of_groups
from dualicl.inference.linear_mixture import Posterior
from dualicl.records import Floats


class JensenBiased(Bound):
    kind: Literal["jensen_biased"] = "jensen_biased"

    metric = "retrieval_risk"
    sampled = True
    title = "Jensen bound, biased labels"

    def check(self, setting: Setting) -> None:
        require_target(setting)

    def samples(self, setting: Setting, posterior: Posterior) -> Floats:
        return mean_squared_error_of_groups(posterior, setting.geometry.w[setting.target])
