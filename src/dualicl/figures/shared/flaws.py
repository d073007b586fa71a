"""Finds what a referee would mark in a drawn figure: text that is cut, or lies on other text."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from matplotlib.text import Text

from dualicl.figures.shared.fitting import tick_labels

#: In points. A text's box is a little larger than its ink.
SLACK = 1.0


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
