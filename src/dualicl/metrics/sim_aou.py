"""Dai et al.'s SimAOU: how alike context and fine-tuning change the attention outputs."""

from typing import Literal

from dualicl.metrics.shared.of_answers import Reported


class SimAou(Reported):
    """Also gives the baseline ``sim_aou_random``: the same with a uniform random vector."""

    kind: Literal["sim_aou"] = "sim_aou"
    columns = ("sim_aou", "sim_aou_random")
