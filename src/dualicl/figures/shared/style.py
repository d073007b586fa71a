"""The look that all figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES: Any = ("-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.4, 1, 1.4)), (0, (3, 1, 1, 1, 1, 1)))
GREY = "#444444"
PANEL_INCHES = (2.15, 1.75)
SETTINGS: Any = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": 8.5,
    "legend.fontsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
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
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings on matplotlib's defaults, whatever the user's own configuration says."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(SETTINGS)
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def save(figure: Figure, path: Path, form: str) -> None:
    # Without dates, the same figure is the same file.
    metadata = {"CreationDate": None} if form == "pdf" else {}
    figure.savefig(path, format=form, dpi=200, metadata=metadata)


def palette(count: int, ordered: bool = False) -> Sequence[Any]:
    if count <= len(COLOURS) and not ordered:
        return COLOURS[:count]
    return list(mpl.colormaps["viridis"](np.linspace(0.9, 0.0, count)))


def short_number(value: float) -> str:
    """Powers of two past a thousand as powers, to keep ticks apart."""
    power = np.log2(value) if value >= 1024 else 0.5
    return f"$2^{{{power:.0f}}}$" if power == int(power) else f"{value:,.0f}"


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
    axes.xaxis.set_major_locator(FixedLocator([0] * (low == 0) + ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value)))
    margin = 1 + 0.03 * max(len(powers), 1)
    axes.set_xlim(-0.25 if low == 0 else low / margin, max(high, 1) * margin)
