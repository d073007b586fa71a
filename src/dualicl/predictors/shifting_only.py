"""Pure task learning: the prior's weights on the posterior's centres."""

from typing import Literal

from dualicl.inference.linear_mixture import Posterior
from dualicl.predictors._one_mode import OneMode
from dualicl.records import Floats


class ShiftingOnly(OneMode):
    kind: Literal["shifting_only"] = "shifting_only"

    def w(self, posterior: Posterior) -> Floats:
        return posterior.w_shifted
