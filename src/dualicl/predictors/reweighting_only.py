"""Pure task retrieval: the posterior's weights on the prior's centres."""

from typing import Literal

from dualicl.core.records import Floats
from dualicl.inference.linear_mixture import Posterior
from dualicl.predictors.shared.one_mode import OneMode


class ReweightingOnly(OneMode):
    kind: Literal["reweighting_only"] = "reweighting_only"

    def w(self, posterior: Posterior) -> Floats:
        return posterior.w_reweighted
