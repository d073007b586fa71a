"""Which group a prompt retrieves when the groups are narrow: the one with the least score."""

import numpy as np

from dualicl.bounds.base import ConditionError, Problem
from dualicl.core.records import Floats

#: Scores that agree to this relative difference are tied.
TIE = 1e-9


def scores(problem: Problem, label_errors: Floats | None = None) -> Floats:
    """Each group's expected negative log-likelihood per example, up to a constant."""
    world, geometry = problem.world, problem.geometry
    if label_errors is None:
        label_errors = geometry.mean_square(geometry.offsets)
    return (geometry.mu_distances / world.sigma_x**2 + label_errors / world.sigma_y**2) / 2


def winners(problem: Problem, group_scores: Floats) -> list[int]:
    """The groups, counted from 0, that share the least score. Those of no weight cannot win."""
    possible = problem.geometry.prior > 0
    best = group_scores[possible].min()
    return np.flatnonzero(possible & (group_scores <= best * (1 + TIE))).tolist()


def retrieved_group(problem: Problem) -> int:
    groups = winners(problem, scores(problem))
    if len(groups) != 1:
        raise ConditionError("one group explains the prompts better than every other")
    return groups[0]
