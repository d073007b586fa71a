"""Conditions that several theorems share."""

import numpy as np

from dualicl.bounds.base import Problem, require
from dualicl.bounds.shared.geometry import squared_norms
from dualicl.core.records import Floats

#: How far a typed coordinate, such as 0.707107, may be from the exact one.
TOLERANCE = 1e-6


def require_target(problem: Problem) -> None:
    _ = problem.target


def require_clean_labels(problem: Problem) -> None:
    require(problem.task.tau_y == 0, "the prompts' labels are free of noise (tau_y = 0)")


def require_isotropic_inputs(problem: Problem) -> None:
    require(problem.tau > 0, "the prompts' inputs vary (tau_x > 0)")


def require_spreads(problem: Problem) -> None:
    require(problem.world.sigma_mu > 0, "mu varies within a group (sigma_mu > 0)")
    require_w_spread(problem)


def require_w_spread(problem: Problem) -> None:
    require(problem.world.sigma_w > 0, "w varies within a group (sigma_w > 0)")


def require_unit_norm(vectors: Floats, name: str) -> None:
    require(np.abs(squared_norms(vectors) ** 0.5 - 1).max() <= TOLERANCE, f"{name} has unit norm")
