"""Pure task retrieval: the posterior's weights on the prior's centres."""

from typing import Literal

from dualicl.inference.linear_mixture import Posterior
from dualicl.predictors._one_mode import OneMode
from dualicl.records import Floats


class ReweightingOnly(OneMode):
    kind: Literal["reweighting_only"] = "reweighting_only"

    def w(self, posterior: Posterior) -> Floats:
        return posterior.w_reweighted
