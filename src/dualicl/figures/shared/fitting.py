"""Makes a figure's text fit, and finds any that is still cut or lies on other text.

Constrained layout places the panels. This wraps labels, thins ticks and folds legends, which it
does not do, and shrinks nothing.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

from matplotlib.text import Text
from matplotlib.ticker import LogFormatterSciNotation

from dualicl.figures.shared import style
from dualicl.figures.shared.options import Style

MAX_ROUNDS = 5
#: In inches, between neighbouring tick labels and from the figure's edge.
GAP = 0.03
#: matplotlib sets a subscript at this share of its text's size.
SCRIPT_SHARE = 0.7
_FORMULA = r"(?<!\\)\$.+?(?<!\\)\$"
_WORD = re.compile(rf"(?:{_FORMULA}|\S)+")
#: In points. A text's box is a little larger than its ink.
SLACK = 1.0


def has_scripts(text: str) -> bool:
    return any(re.search(r"[_^']|\\frac", formula) for formula in re.findall(_FORMULA, text))


def size_for_scripts(labels: Sequence[str], look: Style) -> float | None:
    """In print, labels that belong together grow until their subscripts can be read."""
    is_needed = look.width and look.font_size is None and any(map(has_scripts, labels))
    return style.SMALLEST / SCRIPT_SHARE if is_needed else None


def wrapped(label: str, like: Text, inches: float) -> str:
    """`label` in lines of at most that length, in the font of `like`. A formula is not split."""
    figure: Any = like.get_figure(root=True)
    ruler = Text(fontproperties=like.get_fontproperties())
    ruler.set_figure(figure)

    def fits(line: str) -> bool:
        ruler.set_text(line)
        return ruler.get_window_extent().width <= inches * figure.dpi

    lines: list[str] = []
    for paragraph in label.split("\n"):
        lines.append("")
        for word in [paragraph] if fits(paragraph) else _WORD.findall(paragraph):
            pieces = [word] if fits(word) else re.findall(rf"{_FORMULA}|\\\$|.", word)
            for index, piece in enumerate(pieces):
                longer = lines[-1] + (" " if lines[-1] and not index else "") + piece
                lines[-1:] = [longer] if fits(longer) or not lines[-1] else [lines[-1], piece]
    return "\n".join(lines)


def fitted_legend(
    owner: Any,
    handles: list[Any],
    title: str | None,
    spot: dict[str, Any],
    inches: float,
    most_columns: int,
    look: Style,
) -> Any:
    """A legend of at most that width, in as few rows as can be."""
    labels = [handle.get_label() for handle in handles]
    size = size_for_scripts([*labels, title or ""], look)
    keys = spot | {"title": title, "fontsize": size, "title_fontsize": size}
    if size:  # as long as in a legend of the usual size
        keys |= {"handlelength": 1.8, "columnspacing": 1.0, "labelspacing": 0.2}
    counts = sorted({-(-len(handles) // rows) for rows in range(1, len(handles) + 1)}, reverse=True)
    for columns in (count for count in counts if count <= most_columns):
        legend = owner.legend(handles, labels, ncols=columns, **keys)
        dpi = legend.get_figure(root=True).dpi
        legend.set_title(title and wrapped(title, legend.get_title(), inches - 0.1))
        excess = legend.get_window_extent().width / dpi - inches
        if excess <= 0:
            break
        if columns > 1:
            legend.remove()
            continue
        room = max(text.get_window_extent().width for text in legend.texts) / dpi - excess
        for text in legend.texts:
            text.set_text(wrapped(text.get_text(), text, room))
    return legend


def fit(figure: Any, panels: list[Any], look: Style, least_height: float, lines: float) -> None:
    """Lay the figure out. It grows until each of its `lines` of panels has that height."""
    axes_of = [axis for axes in figure.axes if axes.axison for axis in (axes.xaxis, axes.yaxis)]
    for axis in axes_of:
        if axis.get_gid() != style.CATEGORIES:
            # The number of ticks follows this size, which is otherwise looked up at each drawing.
            axis.set_tick_params(which="both", labelsize=style.small_size(look))
        if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
            axis.set_major_formatter(style.PowerFormatter())
            axis.set_minor_formatter(style.PowerFormatter())
    solids = [axes for axes in panels if axes.name == "3d"]
    titles = [axes.title for axes in panels]
    labels = [axis.label for axis in axes_of]
    labels += [axis.label for axes in solids for axis in (axes.xaxis, axes.yaxis, axes.zaxis)]
    for group in (titles, labels):
        if size := size_for_scripts([text.get_text() for text in group], look):
            for text in group:
                text.set_fontsize(size)
    whole = {text: text.get_text() for text in (*titles, *labels, *figure.texts)}

    flat = [axes for axes in panels if axes not in solids]
    for _ in range(MAX_ROUNDS):
        ticks = [list(axes.get_yticks()) for axes in flat]
        with warnings.catch_warnings(action="ignore"):  # panels that collapse grow just below
            figure.get_layout_engine().execute(figure)
        lacking = (
            least_height - max(a.get_position(True).height for a in panels) * figure.get_figheight()
        )
        changed = look.height is None and lacking > GAP
        if changed:
            figure.set_figheight(figure.get_figheight() + lacking * lines)
        # A panel's new height may bring other ticks, whose labels are wider.
        changed |= ticks != [list(axes.get_yticks()) for axes in flat]
        for text, room in _rooms(figure, panels):
            changed |= _wrap(text, whole[text], room)
        for axis in (axis for axes in flat for axis in (axes.xaxis, axes.yaxis)):
            changed |= _thin(axis)
        if not changed:
            break


def _rooms(figure: Any, panels: list[Any]) -> list[tuple[Text, float]]:
    """Each title and axis label, with the length that it may have."""
    width, height = figure.get_size_inches()
    rooms = [(text, width - 2 * GAP) for text in figure.texts]
    is_alone = len({round(axes.get_position(True).x0, 2) for axes in panels}) == 1
    for axes in panels:
        box = axes.get_position(True)
        middle = width * (box.x0 + box.x1) / 2
        along = 2 * (min(middle, width - middle) - GAP)
        along = along if is_alone else min(along, box.width * width + 2 * GAP)
        rooms.append((axes.title, along))
        if axes.name != "3d":
            rooms += [(axes.xaxis.label, along), (axes.yaxis.label, box.height * height + 2 * GAP)]
    return rooms


def _wrap(text: Text, whole: str, inches: float) -> bool:
    """Whether it has changed."""
    before = text.get_text()
    text.set_text(whole and wrapped(whole, text, inches))
    return text.get_text() != before


def tick_labels(axis: Any) -> list[tuple[float, Text]]:
    """The places and labels that are drawn, from the lowest."""
    low, high = sorted(axis.get_transform().transform(axis.get_view_interval()))
    slack = 1e-9 * (high - low)
    found = []
    for minor in (False, True):
        labels = axis.get_ticklabels(minor=minor)
        for place, label in zip(axis.get_ticklocs(minor=minor), labels, strict=False):
            position = axis.get_transform().transform([place])[0]
            if label.get_text() and low - slack <= position <= high + slack:
                found.append((place, label))
    return sorted(found, key=lambda pair: pair[0])


def _thin(axis: Any) -> bool:
    """Numbers that touch are left out, and names are slanted. Whether anything has changed."""
    ticks, gap = tick_labels(axis), GAP * axis.axes.get_figure(root=True).dpi

    def touch(a: Text, b: Text) -> bool:
        return (
            a.get_window_extent()
            .padded(gap * (axis.axis_name == "x"))
            .overlaps(b.get_window_extent())
        )

    if not any(touch(a, b) for (_, a), (_, b) in pairwise(ticks)):
        return False
    if axis.get_gid() == style.CATEGORIES:
        return axis.axis_name == "x" and _slant([label for _, label in ticks], axis)
    kept = ticks[:1]
    for tick in ticks[1:]:
        if not touch(kept[-1][1], tick[1]):
            kept.append(tick)
    axis.set_ticks([place for place, _ in kept], [label.get_text() for _, label in kept])
    axis.set_ticklabels([], minor=True)
    return True


def _slant(labels: list[Text], axis: Any) -> bool:
    step = axis.axes.bbox.width / len(labels) * 72 / axis.axes.get_figure(root=True).dpi
    angle = 35 if step > 2 * labels[0].get_fontsize() else 90
    if labels[0].get_rotation() >= angle:
        return False
    for label in labels:
        label.set(rotation=angle, ha="right", va="center_baseline", rotation_mode="anchor")
    return True


def drawn_texts(figure: Any) -> Iterator[Text]:
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    texts = [*figure.texts, *(t for legend in legends for t in (*legend.texts, legend.get_title()))]
    for axes in figure.axes:
        if axes.name == "3d":  # its labels have a place only as they were last drawn
            for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
                texts += [axis.label, *(tick.label1 for tick in axis.majorTicks)]
        else:
            texts += axes.texts
            for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
                texts += [axis.label, axis.offsetText, *(label for _, label in tick_labels(axis))]
        texts.append(axes.title)
    return (text for text in texts if text.get_visible() and text.get_text().strip())


def flaws(figure: Any) -> list[str]:
    """Of a figure that has just been drawn at its own resolution."""
    slack = SLACK * figure.dpi / 72
    boxes = {text: text.get_window_extent().padded(-slack) for text in drawn_texts(figure)}
    found = [
        f"{text.get_text()!r} is cut"
        for text, box in boxes.items()
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))
    ]
    # The boxes of slanted labels overlap where the labels do not.
    upright = [text for text in boxes if text.get_rotation() % 90 == 0]
    found += [
        f"{a.get_text()!r} lies on {b.get_text()!r}"
        for a, b in combinations(upright, 2)
        if boxes[a].overlaps(boxes[b])
    ]
    return list(dict.fromkeys(found))


def advice(figure: Any) -> list[str]:
    """On its first flaw, if it has any."""
    return [f"{flaw}; give it more room by its style" for flaw in flaws(figure)[:1]]
