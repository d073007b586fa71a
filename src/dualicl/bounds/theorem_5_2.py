"""Theorem 5.2: if the group that is retrieved has more than the zero-shot risk, the risk rises.

The printed score has dτ²|Δ_m|² where E(Δ_m·x)² gives τ²|Δ_m|². Both rules are reported.
"""

from typing import Literal

import numpy as np

from dualicl.bounds.base import Bound, Facts, Problem, per_group, require, squared_norms
from dualicl.core.draws import Draws, Stream
from dualicl.core.estimate import Estimate
from dualicl.core.moments import Moments
from dualicl.core.records import Floats

QUERIES = 400_000
MAX_VALUES = 200_000_000
VALUES_AT_ONCE = 200_000
#: An ascent is predicted only if it is this many standard errors of the zero-shot risk.
STANDARD_ERRORS = 4
#: Scores that agree to this relative difference are tied.
TIE = 1e-9


class Theorem52(Bound):
    kind: Literal["theorem_5_2"] = "theorem_5_2"

    metric = None
    title = "Theorem 5.2"
    standing = "asymptotic"

    def check(self, problem: Problem) -> None:
        _ = problem.tau  # the printed rule has no form for unequal ones
        retrieved_group(problem)

    def facts(self, problem: Problem) -> Facts:
        risks, start = problem.mean_square(problem.offsets), zero_shot_risk(problem)
        threshold = start.value * (1 + 1e-9) + STANDARD_ERRORS * start.stderr
        printed_errors = risks + (problem.world.d - 1) * problem.tau**2 * problem.w_distances
        facts: Facts = {"zero_shot_risk": start.value, "zero_shot_stderr": start.stderr}
        for rule, values in (("", scores(problem)), ("printed_", scores(problem, printed_errors))):
            tied = winners(problem, values) or [int(values.argmin())]
            # Of groups that the printed rule cannot tell apart, take the one that promises least.
            group = min(tied, key=lambda group: risks[group])
            facts |= {
                f"{rule}group": float(group + 1),
                f"{rule}group_risk": float(risks[group]),
                f"{rule}ascent_predicted": float(risks[group] > threshold),
                **per_group(f"{rule}score", values),
            }
        return facts


def zero_shot_risk(problem: Problem) -> Estimate:
    """R(0), on queries of a fixed seed: it is a constant of the setting, not of a data set."""
    world = problem.world
    width = world.d + world.groups
    step = max(2, VALUES_AT_ONCE // width)
    variance = world.sigma_x**2 + world.sigma_mu**2
    intercepts = problem.log_prior - squared_norms(problem.mu) / (2 * variance)
    draws, moments = Draws(0, Stream.EVALUATION), Moments()
    for _ in range(0, min(QUERIES, MAX_VALUES // width), step):
        x = problem.task_mu[:, None] + problem.input_sd[:, None] * draws.normal(world.d, step)
        logs = problem.mu @ x / variance + intercepts[:, None]
        weights = np.exp(logs - logs.max(axis=0))
        moments.add(((weights * (problem.offsets @ x)).sum(axis=0) / weights.sum(axis=0)) ** 2)
    return moments.estimate()


def scores(problem: Problem, label_errors: Floats | None = None) -> Floats:
    """Each group's expected negative log-likelihood per example, up to a constant."""
    world = problem.world
    if label_errors is None:
        label_errors = problem.mean_square(problem.offsets)
    return (problem.mu_distances / world.sigma_x**2 + label_errors / world.sigma_y**2) / 2


def winners(problem: Problem, group_scores: Floats) -> list[int]:
    """The groups, counted from 0, that share the least score. Those of no weight cannot win."""
    possible = problem.prior > 0
    best = group_scores[possible].min()
    return np.flatnonzero(possible & (group_scores <= best * (1 + TIE))).tolist()


def retrieved_group(problem: Problem) -> int:
    groups = winners(problem, scores(problem))
    require(len(groups) == 1, "one group explains the prompts better than every other")
    return groups[0]
