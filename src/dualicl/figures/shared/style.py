"""The look that all figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, LogFormatterSciNotation, NullLocator

from dualicl.figures.shared.options import FONTS, Style
from dualicl.results.rounding import superscript

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES: Any = ("-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.4, 1, 1.4)), (0, (3, 1, 1, 1, 1, 1)))
GREY = "#444444"
PANEL_INCHES = (2.15, 1.75)
DOTS_PER_INCH = 200
#: In points.
FONT_SIZE, SMALLEST = 8.0, 7.0
#: Marks an axis whose ticks are names, none of which may be left out.
CATEGORIES = "categories"
#: Text stays text, in fonts that journals accept; and the same figure is the same file.
SAVING: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "0"}
SETTINGS: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.4,
}


def font_size(look: Style) -> float:
    return look.font_size or FONT_SIZE


def small_size(look: Style) -> float:
    """Of ticks, and of numbers within a panel."""
    return max(font_size(look) - 1, min(font_size(look), SMALLEST))


@contextmanager
def house_style(look: Style) -> Iterator[None]:
    """Our settings on matplotlib's defaults, whatever the user's own configuration says."""
    family, mathematics = FONTS.get(look.font, (look.font, "custom"))
    size, small = font_size(look), small_size(look)
    fonts: Any = {
        "font.family": list(dict.fromkeys([family, "DejaVu Sans"])),  # for letters that it lacks
        "mathtext.fontset": mathematics,
        **{"mathtext.rm": family, "mathtext.it": f"{family}:italic", "mathtext.cal": family},
        "mathtext.fallback": "stix",
        "font.size": size,
        "axes.titlesize": size + 0.5,
        **dict.fromkeys(("legend.fontsize", "legend.title_fontsize"), (size + small) / 2),
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), small),
    }
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(SETTINGS | fonts)
        yield


class PrintFigure(Figure):
    """A figure that is fit for print wherever it is saved, and that a notebook shows."""

    def savefig(self, *arguments: Any, **keys: Any) -> None:
        with mpl.rc_context(SAVING):
            super().savefig(*arguments, **keys)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()


def new_figure(width: float, height: float) -> Figure:
    figure = PrintFigure(figsize=(width, height), dpi=DOTS_PER_INCH, layout="constrained")
    FigureCanvasAgg(figure)  # text is measured by one renderer, and not by a new one each time
    return figure


def save(figure: Figure, path: Path, form: str) -> None:
    dates = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    figure.savefig(path, format=form, metadata=dates.get(form, {}))


class PowerFormatter(LogFormatterSciNotation):
    """Writes 10⁻³ in the font's own characters, and not as a formula with a smaller exponent."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):
            return ""
        digits, _, power = f"{x:.3e}".partition("e")
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if 1e-3 < low <= high < 1e3:
            return f"{x:g}"
        factor = f"{float(digits):g}×" if float(digits) != 1 else ""
        return f"{factor}10{superscript(int(power))}"


def palette(count: int, ordered: bool = False) -> Sequence[str]:
    if count <= len(COLOURS) and not ordered:
        return COLOURS[:count]
    return list(map(to_hex, mpl.colormaps["viridis"](np.linspace(0.9, 0.0, count))))


def short_number(value: float) -> str:
    """Powers of two past a thousand as powers, to keep ticks apart."""
    power = np.log2(value) if value >= 1024 else 0.5
    return f"2{superscript(int(power))}" if power == int(power) else f"{value:,.0f}"


def k_axis(axes: Any, ks: Sequence[int], logarithmic: bool) -> None:
    """On a logarithmic axis, k = 0 sits one doubling to the left of k = 1."""
    low, high = min(ks), max(ks)
    if not logarithmic:
        axes.xaxis.set_major_locator(mpl.ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        return
    axes.set_xscale("symlog", base=2, linthresh=1, linscale=0.5)
    powers = [p for p in range(int(high).bit_length() + 1) if low <= 2**p <= high + 1]
    stride = max(1, -(-len(powers) // 5))
    ticks = [2**p for p in powers if p % stride == 0 and not (low == 0 and p == 0 and stride > 2)]
    axes.xaxis.set_major_locator(FixedLocator([0, *ticks] if low == 0 else ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value)))
    margin = 1 + 0.03 * max(len(powers), 1)
    axes.set_xlim(-0.25 if low == 0 else low / margin, max(high, 1) * margin)
