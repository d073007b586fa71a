"""Theorem 5.1: risk ≤ Σ_m |w_m - w*|² E[p_m |x|² λ_max(A)²], at every k."""

from typing import Literal

import numpy as np

from dualicl.bounds._bound import Bound, Setting, require
from dualicl.inference.linear_mixture import Posterior
from dualicl.records import Floats
from dualicl.sufficient import dense_gram


class Theorem51(Bound):
    kind: Literal["theorem_5_1"] = "theorem_5_1"

    metric = "risk"
    sampled = True
    title = "Theorem 5.1"

    def check(self, setting: Setting) -> None:
        require(setting.task.tau_y == 0, "the prompts' labels are free of noise (tau_y = 0)")

    def samples(self, setting: Setting, posterior: Posterior) -> Floats:
        statistics = posterior.statistics
        distances = ((np.array(setting.world.w) - setting.task.w) ** 2).sum(axis=1)
        bound = (distances @ posterior.weights) * (statistics.query**2).sum(axis=0)
        if statistics.k < setting.world.d:
            return bound  # G is singular, so λ_max(A) = 1
        smallest = np.linalg.eigvalsh(dense_gram(statistics))[:, 0].clip(min=0)
        return bound / (1 + setting.world.delta_w * smallest) ** 2
