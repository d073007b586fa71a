from types import SimpleNamespace

import pytest
from examples import planned, study
from matplotlib.lines import Line2D

from dualicl.figures.shared.lines import add_legends
from dualicl.figures.shared.style import new_figure


@pytest.mark.parametrize("tick", ["1", "a dodecahedron"])
def test_a_legend_below_its_panel_clears_the_axis_label(tick):
    figure = new_figure(6, 4)
    panels = figure.subplots(1, 2)
    for axes in panels:
        axes.set_xticks([0], [tick], rotation=60)
        axes.set_xlabel("Arrangement")
    legends = [
        SimpleNamespace(title=name, handles=lambda: [Line2D([], [], label="Bayes")])
        for name in "ab"
    ]
    add_legends(figure, legends, list(panels), below=True)
    figure.draw_without_rendering()
    room = panels[0].xaxis.label.get_window_extent().y0 - panels[0].legend_.get_window_extent().y1
    assert 0 < room < figure.dpi / 4


def test_a_title_does_not_repeat_the_backbone(tmp_path):
    lstm = {"kind": "transformer", "backbone": "lstm"}
    jobs = planned(tmp_path, study({"predictors.lstm": lstm, "predictors.net": lstm})).jobs.values()
    (series,) = (job.params["series"] for job in jobs if job.stage == "table")
    assert series["lstm"]["title"] == "LSTM (fast recipe)"
    assert series["net"]["title"] == "Net (LSTM, fast recipe)"
