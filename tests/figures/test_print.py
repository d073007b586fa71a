"""`style`, and figures at the width of a column."""

import re
from pathlib import Path

import pytest
from examples import EXPERIMENT
from in_process import prepare, run_study, write_study
from matplotlib.colors import to_hex
from printing import assert_fit_for_print, saved, svg_texts

import dualicl
from dualicl.core.errors import StudyError
from dualicl.figures.shared.fitting import flaws
from dualicl.figures.shared.words import own_label

LONG = "a label that goes on and on, well past the width of any column in any journal"
BASE = {key: EXPERIMENT[key] for key in ("world", "prompts")}
BASE |= {"predictors": {"bayes": "bayes", "ridge": "ridge"}, "figures": {"f": "curves"}}
RISK = {"kind": "curves", "panels": [{"metric": "risk"}]}


@pytest.mark.slow
def test_a_style_redraws_figures_only_and_every_file_follows_it():
    write_study(BASE)
    run_study()
    label = "_cost: $5 & $6 <relu>"
    style = {"width": 3.25, "labels": {"ridge": label}, "colors": {"ridge": "tab:green"}}
    write_study(BASE, style=style)
    assert [job.stage for job in prepare().pending()] == ["figure"]
    assert not [line for line in run_study() if "Warning" in line]
    pdf, svg = (Path(f"results/mine/f.{form}").read_bytes() for form in ("pdf", "svg"))
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == 234
    assert b"/Type3" not in pdf and b"/FontFile2" in pdf
    assert label in svg_texts(svg) and b"#2ca02c" in svg


def test_a_figures_style_adds_to_the_studys_and_other_series_do_not_count():
    own = RISK | {"style": {"width": 5, "labels": {"ridge": "R"}}}
    write_study(
        BASE | {"figures": {"f": own}},
        style={"width": 3, "font": "Serif", "labels": {"bayes": "B"}},
    )
    run_study()
    figure = dualicl.load_figure("results/mine", "f")
    texts = figure.legends[0].texts
    assert (figure.get_figwidth(), [text.get_text() for text in texts]) == (5, ["B", "R"])
    assert texts[0].get_fontname() == "STIXGeneral"
    assert saved(figure, "png").startswith(b"\x89PNG") and b"/Type3" not in saved(figure, "pdf")
    changed = dualicl.load_figure("results/mine", style={"colours": {"bayes": "red"}, "height": 2})
    assert to_hex(changed.axes[0].lines[0].get_color()) == "#ff0000"
    assert list(changed.get_size_inches()) == [5, 2]
    with pytest.raises(ValueError, match="did you mean 'bayes'"):
        dualicl.load_figure("results/mine", style={"labels": {"baies": "B"}})
    with pytest.raises(ValueError, match="has no figure 'g'"):
        dualicl.load_figure("results/mine", "g")


@pytest.mark.slow
def test_long_labels_many_series_and_many_columns_fit_a_column():
    ridges = {f"ridge_{n}": {"kind": "ridge", "penalty": n} for n in range(1, 10)}
    panels = [{"metric": "risk", "label": LONG}, {"metric": "gap_to_bayes"}]
    figures = {
        "columns": {"kind": "curves", "columns": "world.sigma_w", "panels": panels},
        "names": {"kind": "across", "along": "series", "where": {"world.sigma_w": 1}},
        "cells": {"kind": "matrix", "panels": [{"metric": "*", "series": "ridge_1"}]},
        "close": {"kind": "across", "along": "world.sigma_w", "x": "linear", "label": LONG},
    }
    more = {"predictors": {"bayes": "bayes", **ridges}, "compare_with": list(ridges)[:6]}
    write_study(BASE | more | {"figures": figures, "sweep": {"world.sigma_w": [1 / 81, 1 / 64, 1]}})
    run_study()
    for name in figures:
        labels = {"ridge_2": LONG, "ridge_3": "x" * 70, "bayes": r"\(\hat w_0\)"}
        style = {"width": 3.25, "labels": labels if name != "names" else {}}
        assert_fit_for_print(dualicl.load_figure("results/mine", name, style=style), 3.25, name)


@pytest.mark.parametrize(
    ("label", "drawn"),
    [("from $5 to $6", r"from \$5 to \$6"), ("$k$ and $w_1$", "$k$ and $w_1$"), (r"\(k\)", "$k$")],
)
def test_an_axis_label_has_mathematics_only_where_it_is_meant(label, drawn):
    assert own_label(label) == drawn


def test_a_figure_that_cannot_fit_says_so():
    write_study(BASE | {"figures": {"f": RISK}}, style={"width": 2, "height": 1, "font_size": 24})
    assert "give it more room" in run_study()[0]
    with pytest.warns(UserWarning, match="give it more room"):
        dualicl.load_figure("results/mine")
    figure = dualicl.load_figure("results/mine", style={"width": 4, "height": 3, "font_size": 8})
    figure.draw_without_rendering()
    assert not flaws(figure)
    figure.text(0.99, 0.5, "past the edge")
    assert flaws(figure) == ["'past the edge' is cut"]


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ({"width": 0}, "style.width"),
        ({"width": 325}, "past the limit of 40"),
        ({"font": "DejaVu Sanz"}, "did you mean 'DejaVu Sans'"),
        ({"colours": {"bayes": "gren"}}, "did you mean 'green'"),
        ({"colours": {"bayes": None}}, "in quotes"),
        ({"labels": {"baies": "B"}}, "did you mean 'bayes'"),
        ({"labels": {"bayes": r"\(\nosuch\)"}}, "cannot typeset"),
    ],
)
def test_a_bad_style_is_refused_in_planning(style, message):
    for experiment, top in (
        ({}, {"style": style}),
        ({"figures": {"f": RISK | {"style": style}}}, {}),
    ):
        write_study(BASE | experiment, **top)
        with pytest.raises(StudyError, match=message):
            prepare()


def test_a_style_can_be_set_from_the_command_line():
    write_study(BASE)
    run = prepare(set=["style.width=3.25", "style.labels.bayes=B"])
    style = run.pipeline.sections["mine"].figures["f"].params.figure.style
    assert (style.width, style.labels) == (3.25, {"bayes": "B"})
