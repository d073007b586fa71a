"""Arranges a figure's panels and legends, at their natural size or at a finished width."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from dualicl.figures.shared import fitting, style
from dualicl.figures.shared.options import Style

#: In inches, at a font size of 8: the room of the labels to the left of all panels and below them,
#: the narrowest panel that can be read, and the narrowest that has labels of its own.
MARGIN, FOOT, NARROWEST, NARROWEST_ALONE = 0.5, 0.45, 1.2, 2.0
#: Down to this share of its natural width, a figure keeps its legends at the side.
ROOMY = 0.9
#: Panels at a finished width are flatter, to save height on the page.
FLATTER = 0.85
WIDEST_LEGEND_BESIDE = 2.4


class Grid:
    """`blocks` rows of `columns` panels. A row that is too wide wraps, and single panels line up.

    Give every panel its title and labels: `finish` removes those that would repeat.
    """

    def __init__(
        self,
        look: Style,
        blocks: int,
        columns: int,
        size: tuple[float, float],
        *,
        beside: float = 0.0,
        across: int | None = None,
        own_legends: bool = False,
        share_x: bool = False,
        share_y: bool = False,
        solid: Sequence[bool] = (),
    ) -> None:
        """`size` is a panel's, with its labels, and `beside` the room for legends at the right.

        `across` limits the panels in a line, and `solid` tells the columns that are 3D.
        """
        self.look, self.share_y, self.has_solids = look, share_y, any(solid)
        zoom = style.font_size(look) / style.FONT_SIZE
        self.in_line = columns == 1 and blocks > 1
        count = blocks if self.in_line else min(columns, across or columns)
        natural = (size[0] * count + (beside or MARGIN * (not self.in_line))) * zoom
        self.width = look.width or natural
        self.is_roomy = self.width >= ROOMY * natural
        self.legends_beside = bool(beside) and self.is_roomy
        narrowest = zoom * (NARROWEST_ALONE if self.in_line or self.has_solids else NARROWEST)
        most = count if self.is_roomy else max(1, int((self.width - MARGIN) / narrowest))
        self.across = ceil(count / ceil(count / most))  # even lines: 3 and 2, not 4 and 1

        groups = ceil(blocks / self.across) if self.in_line else blocks
        self.down = 1 if self.in_line else ceil(columns / self.across)
        room = self.width - MARGIN - beside * zoom * self.legends_beside
        shape = size[1] / size[0]
        height = size[1] * zoom if look.width is None else room / self.across * shape * FLATTER
        self.panel_height = min(max(height, NARROWEST * zoom), 1.5 * size[1] * zoom)
        self.lines = groups * self.down
        self.figure = style.new_figure(
            self.width, look.height or self.panel_height * self.lines + FOOT * zoom
        )

        # A strip has no height of its own: the layout makes room for the legend that hangs from it.
        strips = [1e-3] if own_legends and not self.legends_beside else []
        heights = [1.0] * self.down + strips
        cells = self.figure.add_gridspec(
            groups * len(heights), self.across, height_ratios=heights * groups
        )
        self.rows: list[list[Any]] = []
        self._strips: list[Any] = []
        for block in range(blocks):
            group, left = divmod(block, self.across) if self.in_line else (block, 0)
            top, row = group * len(heights), list[Any]()
            self.rows.append(row)
            for column in range(columns):
                line, place = divmod(column, self.across)
                shared = {
                    "sharex": next(iter(self.rows[0]), None) if share_x else None,
                    "sharey": next(iter(row), None) if share_y else None,
                }
                kind = "3d" if solid and solid[column] else None
                cell = cells[top + line, left + place]
                row.append(self.figure.add_subplot(cell, projection=kind, **shared))
            if strips:
                self._strips.append(cells[top + self.down, left if self.in_line else slice(None)])

    def add_legend(
        self, handles: list[Any], title: str | None = None, block: int | None = None
    ) -> None:
        """For the whole figure or, with `own_legends`, for one block."""
        if not handles:
            return
        spot: dict[str, Any]
        if self.legends_beside:
            owner = self.figure if block is None else self.rows[block][-1]
            beside = {"loc": "center left", "bbox_to_anchor": (1.02, 0.5)}
            spot = {"loc": "outside right center"} if block is None else beside
            room, most = WIDEST_LEGEND_BESIDE * style.font_size(self.look) / style.FONT_SIZE, 1
        elif block is None:
            owner, spot = self.figure, {"loc": "outside lower center"}
            room, most = self.width - 0.15, len(handles)
        else:
            owner = self.figure.add_subplot(self._strips[block])
            owner.set_axis_off()
            spot = {"loc": "upper center", "borderaxespad": 0}
            share = self.width / (self.across if self.in_line else 1)
            room, most = share - 1.6 * MARGIN, len(handles)
        legend = fitting.fitted_legend(owner, handles, title, spot, room, most, self.look)
        height = legend.get_window_extent().height / self.figure.dpi
        if self.legends_beside:
            self._make_height(height * (1 if block is None else self.lines) + FOOT)
        elif block is None or not self.in_line or block % self.across == 0:
            self._make_height(self.figure.get_figheight() + height)

    def _make_height(self, inches: float) -> None:
        if self.look.height is None:
            self.figure.set_figheight(max(inches, self.figure.get_figheight()))

    def finish(self, *, alike: bool = True) -> Any:
        """The matplotlib figure. Panels that are not `alike` keep their own axis labels."""
        for block, row in enumerate(self.rows if alike and not self.in_line else ()):
            for column, axes in enumerate(row):
                if column % self.across:
                    axes.set_ylabel("")
                    axes.tick_params(labelleft=not self.share_y, which="both")
                is_last = column + self.across >= len(row)
                if not (is_last and (self.down > 1 or self._strips or row is self.rows[-1])):
                    axes.set_xlabel("")
                    axes.tick_params(labelbottom=False, which="both")
                if block and self.down == 1:
                    axes.set_title("")
        panels = [axes for row in self.rows for axes in row]
        fitting.fit(self.figure, panels, self.look, 0.75 * self.panel_height, self.lines)
        return self.figure
