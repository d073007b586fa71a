"""Panels that show points of one to three dimensions."""

from typing import Any

import numpy as np

from dualicl.core.records import Row
from dualicl.figures.shared import style

VIEW = {"elev": 18, "azim": -62}


def add_panel(figure: Any, count: int, index: int, d: int, symbol: str, reach: float) -> Any:
    """Axes that hold all points within `reach` of the origin."""
    axes = figure.add_subplot(1, count, index + 1, projection="3d" if d == 3 else None)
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
            axis.labelpad = -6
            axis.set_pane_color("white")
    return axes


def draw_centres(axes: Any, centres: list[Row]) -> None:
    """Numbered discs, with a spoke from the origin to give depth."""
    for row in centres:
        point = on_axes(row["coordinates"])
        if len(row["coordinates"]) > 1:
            axes.plot(*np.transpose([np.zeros(len(point)), point]), color="#BBBBBB", linewidth=0.7)
        axes.plot(*point[:, None], "o", color="white", markersize=11, mec=style.GREY, zorder=3)
        axes.text(*point, row["point"], ha="center", va="center_baseline", fontsize=7, zorder=4)


def on_axes(coordinates: Any) -> Any:
    """A point of one dimension lies on the horizontal axis."""
    return np.array(coordinates if len(coordinates) > 1 else [*coordinates, 0.0])


def reach_of(rows: list[Row]) -> float:
    return max(0.1, *(float(np.abs(row["coordinates"]).max()) for row in rows))
