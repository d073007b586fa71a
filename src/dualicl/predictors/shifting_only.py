"""Pure task learning: the prior's weights on the posterior's centres."""

from typing import Literal

from dualicl.core.records import Floats
from dualicl.inference.linear_mixture import Posterior
from dualicl.predictors.shared.one_mode import OneMode


class ShiftingOnly(OneMode):
    kind: Literal["shifting_only"] = "shifting_only"

    def w(self, posterior: Posterior) -> Floats:
        return posterior.w_shifted
