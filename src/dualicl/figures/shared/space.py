"""Panels that show points of one to three dimensions."""

from typing import Any

import numpy as np

from dualicl.core.records import Row
from dualicl.figures.shared import style

VIEW = {"elev": 18, "azim": -62}


def frame(axes: Any, d: int, symbol: str, reach: float) -> None:
    """Make the axes hold all points within `reach` of the origin."""
    limits, names = (-1.25 * reach, 1.25 * reach), [f"${symbol}^{{({i})}}$" for i in (1, 2, 3)]
    ticks = [-round(reach, 1), 0, round(reach, 1)]
    axes.set(xlim=limits, xticks=ticks, xlabel=names[0] if d > 1 else f"${symbol}$")
    if d > 1:
        axes.set(ylim=limits, yticks=ticks, ylabel=names[1])
    if d == 2:
        axes.set_aspect("equal")
    if d == 3:
        axes.set(zlim=limits, zticks=ticks, zlabel=names[2])
        axes.computed_zorder = False
        axes.view_init(**VIEW)
        axes.set_box_aspect((1, 1, 1), zoom=0.88)
        axes.tick_params(pad=-2)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.labelpad = -5
            axis.set_pane_color("white")


def draw_centres(axes: Any, centres: list[Row], size: float) -> None:
    """Numbered discs, with a spoke from the origin to give depth."""
    for row in centres:
        point = on_axes(row["coordinates"])
        if len(row["coordinates"]) > 1:
            axes.plot(*np.transpose([np.zeros(len(point)), point]), color="#BBBBBB", linewidth=0.7)
        axes.plot(
            *point[:, None], "o", color="white", markersize=1.6 * size, mec=style.GREY, zorder=3
        )
        axes.text(*point, row["point"], ha="center", va="center_baseline", fontsize=size, zorder=4)


def on_axes(coordinates: Any) -> Any:
    """A point of one dimension lies on the horizontal axis."""
    return np.array(coordinates if len(coordinates) > 1 else [*coordinates, 0.0])


def reach_of(rows: list[Row]) -> float:
    return max(0.1, *(float(np.abs(row["coordinates"]).max()) for row in rows))
