"""The two modes of a mixture over class labels, from each group's law before and after shifting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dualicl.core.prediction import Categorical
from dualicl.core.records import Floats
from dualicl.inference.base import MixturePosterior


@dataclass
class ClassPosterior(MixturePosterior):
    prior: Floats  # (groups,)
    #: (groups, prompts): the log-likelihood, up to a constant for each prompt.
    evidence: Floats
    #: Each is (groups, prompts, classes). They are one array where a group is a single task.
    centres: Floats
    shifted: Floats

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        with np.errstate(divide="ignore"):
            logs = self.evidence + np.log(self.prior)[:, None]
        weights = np.exp(logs - logs.max(axis=0))
        return weights / weights.sum(axis=0)

    def predictive(self) -> Categorical:
        return Categorical(_log_mixture(self.weights, self.shifted), self)

    def reweighting_only(self) -> Categorical:
        return Categorical(_log_mixture(self.weights, self.centres))

    def shifting_only(self) -> Categorical:
        weights = np.broadcast_to(self.prior[:, None], self.evidence.shape)
        return Categorical(_log_mixture(weights, self.shifted))


def _log_mixture(weights: Floats, laws: Floats) -> Floats:
    with np.errstate(divide="ignore"):  # a class that no group allows
        return np.log(np.einsum("gp,gpc->cp", weights, laws))
