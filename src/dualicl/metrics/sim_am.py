"""Dai et al.'s SimAM: how alike the attention scores are with context and after fine-tuning."""

from typing import Literal

from dualicl.metrics.shared.of_answers import Reported


class SimAm(Reported):
    """Also gives the baseline ``sim_am_before``: the same with the zero-shot scores."""

    kind: Literal["sim_am"] = "sim_am"
    columns = ("sim_am", "sim_am_before")
