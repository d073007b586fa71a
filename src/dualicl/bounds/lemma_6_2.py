"""Lemma 6.2: two opposite groups and labels that are all zero, as Appendix N derives it."""

import math
from typing import Literal

import numpy as np

from dualicl.bounds.base import TOLERANCE, Bound, Facts, Problem, require
from dualicl.bounds.shared.margins import Interval, Margins, last_k, log_c0, require_input_margin


class Lemma62(Bound):
    kind: Literal["lemma_6_2"] = "lemma_6_2"

    metric = "retrieval_risk"
    title = "Lemma 6.2"

    def check(self, problem: Problem) -> None:
        require(problem.world.groups == 2, "the world has exactly two groups")
        require(
            np.abs([problem.mu.sum(axis=0), problem.w.sum(axis=0)]).max() <= TOLERANCE,
            "the two groups have opposite mu and opposite w",
        )
        require(not problem.task_w.any(), "the prompts' labels are all zero (w = 0)")
        require_input_margin(problem)

    def value(self, problem: Problem, k: int) -> float:
        world, margin, energy = problem.world, Margins(problem), problem.input_energy
        _interval(problem, margin).require_within(k)
        rate = margin.d_mu_squared / (8 * world.sigma_x**2)
        wrong_group = math.exp(_log_c4(problem, margin, k) - k * rate)
        atypical_inputs = 12 * energy * math.exp(-(k**0.5) / 8)
        shift = min(1, 2 * k * world.delta_w * (1 + problem.tau**2))
        return wrong_group + atypical_inputs + energy * shift**2

    def facts(self, problem: Problem) -> Facts:
        """C0 and C4 drift with k; these are their values at k = 0."""
        margin = Margins(problem)
        return {
            "d_mu_squared": margin.d_mu_squared,
            "r": np.exp(margin.log_r),
            "C0": np.exp(log_c0(problem, 0)),
            "C4": np.exp(_log_c4(problem, margin, 0)),
            **_interval(problem, margin).facts(),
        }


def _log_c4(problem: Problem, margin: Margins, k: int) -> float:
    return math.log(9) + margin.log_r + log_c0(problem, k)


def _interval(problem: Problem, margin: Margins) -> Interval:
    return Interval(
        last_k(problem.world.delta_mu) - 1,
        "the prompt has at most 1/δ_μ - 1 examples",
        [margin.input_floor(), margin.eigenvalue_floor()],
    )
