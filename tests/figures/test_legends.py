import pytest
from examples import planned, study
from matplotlib.lines import Line2D

from dualicl.figures.shared.layout import Grid
from dualicl.figures.shared.options import Style


@pytest.mark.parametrize("tick", ["1", "a dodecahedron"])
def test_a_legend_below_its_panel_clears_the_axis_label(tick):
    grid = Grid(Style(), 2, 1, (3, 3), own_legends=True)
    for block, (axes,) in enumerate(grid.rows):
        axes.set_xticks([0], [tick], rotation=60)
        axes.set_xlabel("Arrangement")
        grid.add_legend([Line2D([], [], label="Bayes")], block=block)
    figure = grid.finish()
    figure.draw_without_rendering()
    legend = figure.axes[2].legend_.get_window_extent()
    assert 0 < grid.rows[0][0].xaxis.label.get_window_extent().y0 - legend.y1 < figure.dpi / 4


def test_a_title_does_not_repeat_the_backbone(tmp_path):
    lstm = {"kind": "transformer", "backbone": "lstm"}
    jobs = planned(tmp_path, study({"predictors.lstm": lstm, "predictors.net": lstm})).jobs.values()
    (series,) = (job.params.series for job in jobs if job.stage == "table")
    assert series["lstm"]["title"] == "LSTM (fast recipe)"
    assert series["net"]["title"] == "Net (LSTM, fast recipe)"
