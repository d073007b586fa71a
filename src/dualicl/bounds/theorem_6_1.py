"""Theorem 6.1 on its interval of k, as Appendix M.1 derives it (docs/bounds.md)."""

import math
from typing import Literal

import numpy as np

from dualicl.bounds._bound import Bound, Facts, Setting
from dualicl.bounds._interval import Interval, eigenvalue, input_margin, label_margin, last_k
from dualicl.bounds._margins import Margins, log_c0, margins, require_all_margins


class Theorem61(Bound):
    kind: Literal["theorem_6_1"] = "theorem_6_1"

    metric = "retrieval_risk"
    title = "Theorem 6.1"
    standing = "checked"

    def check(self, setting: Setting) -> None:
        require_all_margins(setting)

    def value(self, setting: Setting, k: int) -> float:
        margin, energy = margins(setting), setting.geometry.input_energy
        _interval(setting, margin).require_within(k)
        wrong_group = math.exp(_log_c3(setting, margin, k) - k * _rate(setting, margin))
        atypical_inputs = 48 * energy * math.exp(-(k**0.5) / 8)
        shift = min(1, 2 * k * setting.world.delta_w * (1 + setting.tau**2))
        return wrong_group + atypical_inputs + margin.bias * energy * shift**2

    def facts(self, setting: Setting) -> Facts:
        """C0 and C3 drift with k; these are their values at k = 0."""
        margin = margins(setting)
        return {
            **margin.facts(),
            "C0": np.exp(log_c0(setting, 0)),
            "C3": np.exp(_log_c3(setting, margin, 0)),
            "C4": 48 * setting.geometry.input_energy,
            "rate": _rate(setting, margin),
            **_interval(setting, margin).facts(),
        }


def _log_c3(setting: Setting, margin: Margins, k: int) -> float:
    return math.log(16 * (setting.world.groups - 1)) + margin.log_r + log_c0(setting, k)


def _rate(setting: Setting, margin: Margins) -> float:
    from_inputs = margin.d_mu_squared / setting.world.sigma_x**2
    from_labels = margin.u_squared * (setting.tau / setting.world.sigma_y) ** 2
    return (from_inputs + from_labels) / 8


def _interval(setting: Setting, margin: Margins) -> Interval:
    world = setting.world
    return Interval(
        min(last_k(world.delta_mu) - 1, last_k(world.delta_w * setting.tau**2)),
        "the prompt has at most min(1/δ_μ - 1, 1/(δ_w τ²)) examples",
        [input_margin(setting, margin), label_margin(setting, margin), eigenvalue(setting)],
    )
