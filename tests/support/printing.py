"""Checks a figure as a journal would, from its saved files."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from dualicl import load_figure
from dualicl.figures.shared.fitting import flaws


def saved(figure, form):
    figure.savefig(file := io.BytesIO(), format=form)
    return file.getvalue()


def svg_texts(svg):
    return ["".join(e.itertext()) for e in ElementTree.fromstring(svg).findall(".//{*}text")]


def assert_fit_for_print(figure, width, name=""):
    figure.set_layout_engine("none")
    svg = saved(figure, "svg").decode()
    assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) == pytest.approx(72 * width), name
    sizes = [float(size) for size in re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", svg)]
    assert min(sizes) >= 7 - 1e-6, name
    pixels = np.asarray(Image.open(io.BytesIO(saved(figure, "png"))).convert("L"))
    edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    assert edges.min() == 255 and not flaws(figure), (name, flaws(figure))


def assert_all_fit_a_column(results):
    for path in results.glob("*/*.png"):
        figure = load_figure(path.parent, path.stem, style={"width": 3.25})
        assert_fit_for_print(figure, 3.25, str(path))
