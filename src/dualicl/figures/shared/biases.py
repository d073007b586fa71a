"""Draws a prior over coins or chains: its density over the probability of the first symbol."""

from typing import Any

import numpy as np

from dualicl.core.records import Row
from dualicl.figures.shared.style import COLOURS

LOOKS: dict[str, dict[str, Any]] = {
    "true": {"color": "black", "linewidth": 1, "zorder": 4},
    "implied": {"color": COLOURS[1], "linewidth": 1.3, "zorder": 3},
}
BAND: dict[str, Any] = {"color": COLOURS[1], "alpha": 0.25, "linewidth": 0}


def draw_biases(axes: Any, rows: list[Row]) -> None:
    for prior, look in LOOKS.items():
        if groups := [row["density"] for row in rows if row["prior"] == prior]:
            edges = np.linspace(0, 1, len(groups[0]) + 1)
            axes.stairs(
                np.sum(groups, axis=0), edges, baseline=None, label=prior.capitalize(), **look
            )
    if (high := rows[0].get("total_density_high")) is not None:
        axes.stairs(high, edges, baseline=rows[0]["total_density_low"], fill=True, **BAND)
    axes.set_xticks([0, 0.5, 1])


def bias_labels(row: Row) -> tuple[str, str]:
    return "Probability of symbol 0" + (" after 0s" if len(row["alpha"]) > 1 else ""), "Density"
