"""Conditions that several theorems share."""

import numpy as np

from dualicl.bounds._bound import Setting, require
from dualicl.bounds._geometry import squared_norms
from dualicl.records import Floats

#: How far a typed coordinate, such as 0.707107, may be from the exact one.
TOLERANCE = 1e-6


def require_target(setting: Setting) -> None:
    _ = setting.target


def require_clean_labels(setting: Setting) -> None:
    require(setting.task.tau_y == 0, "the prompts' labels are free of noise (tau_y = 0)")


def require_isotropic_inputs(setting: Setting) -> None:
    require(setting.tau > 0, "the prompts' inputs vary (tau_x > 0)")


def require_spreads(setting: Setting) -> None:
    require(setting.world.sigma_mu > 0, "mu varies within a group (sigma_mu > 0)")
    require_w_spread(setting)


def require_w_spread(setting: Setting) -> None:
    require(setting.world.sigma_w > 0, "w varies within a group (sigma_w > 0)")


def require_unit_norm(vectors: Floats, name: str) -> None:
    require(np.abs(squared_norms(vectors) ** 0.5 - 1).max() <= TOLERANCE, f"{name} has unit norm")
