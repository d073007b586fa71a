"""risk ≤ E Σ_m p_m (x·(ŵ_m - w*))², by Jensen's inequality alone. Labels may be noisy."""

from typing import Literal

from dualicl.bounds._bound import Bound, Setting
from dualicl.bounds._jensen import mean_squared_error_of_groups
from dualicl.inference.linear_mixture import Posterior
from dualicl.records import Floats


class Jensen(Bound):
    kind: Literal["jensen"] = "jensen"

    metric = "risk"
    sampled = True
    title = "Jensen bound"

    def samples(self, setting: Setting, posterior: Posterior) -> Floats:
        return mean_squared_error_of_groups(posterior, setting.geometry.task_w)
