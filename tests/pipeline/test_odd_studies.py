"""Valid studies of unusual shapes, run from start to end in this process."""

from pathlib import Path

import pytest
from examples import EXPERIMENT, prompts_for
from in_process import curve, run_study, write_study

from dualicl import LinearMixture
from dualicl.core.errors import StudyError
from dualicl.evaluation.diagnosis import diagnose
from dualicl.store import tables

WORLD, TASK = EXPERIMENT["world"], EXPERIMENT["prompts"]
ONE_GROUP = {
    "kind": "linear_mixture",
    "mu": [[1, 0]],
    "w": [[0, 1]],
    "sigma_mu": 0.3,
    "sigma_w": 0.3,
}
NET = {"kind": "transformer", "steps": 12, "batch_size": 8, "context": 5}


def run(top=None, **experiment):
    """The claims, by name."""
    write_study({"world": WORLD, "prompts": TASK, **experiment}, **(top or {}))
    run_study()
    return {row["name"]: row for row in tables.read(Path("results"), "claims")}


def test_rounding_fails_no_bound():
    task = TASK | {"mu": [0.6, 0.8], "w": [1, 0], "tau_x": 0, "target_group": 1, "k": {"to": 12}}
    claims = run(world=ONE_GROUP, prompts=task, bounds=["jensen", "jensen_biased"])
    assert [row["verdict"] for row in claims.values()] == ["holds", "holds"]


def test_figures_with_nothing_to_show_are_still_drawn():
    figures = {"default": "curves", "map": {"kind": "phase", "rows_by": "world.sigma_mu"}}
    run(
        world=ONE_GROUP | {"sigma_w": 0},
        prompts=TASK | {"w": [0, 1], "k": [0]},
        metrics=["weight", "modes"],
        sweep={"world.sigma_mu": [0.1, 0.2]},
        figures=figures,
    )
    assert {path.stem for path in Path("results/mine").glob("*.png")} == set(figures)


def test_claims_cover_a_sweep_over_kinds_and_lengths_of_training():
    nets = [NET | {"snapshots": "epochs", "steps": steps} for steps in (12, 10)]
    gap = {"of": "m.gap_to_bayes", "progress": "1/3"}
    claims = run(
        predictors={"m": "bayes"},
        sweep={"predictors.m": [*nets, {"kind": "bayes"}]},
        claims={"apart": {"kind": "below", "left": 0.01, "right": gap}},
    )
    assert claims["apart"]["verdict"] == "fails"
    assert "of 9 comparisons" in claims["apart"]["evidence"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {
                "claims": {
                    "c": {"kind": "below", "left": {"of": "m.risk", "progress": 0.3}, "right": 1}
                }
            },
            "set snapshots",
        ),
        (
            {"figures": {"f": {"kind": "curves", "panels": [{"metric": "risk", "progress": 0.3}]}}},
            "set snapshots",
        ),
        (
            {"claims": {"c": {"kind": "below", "left": "jensen.rsk", "right": 1}}},
            "did you mean 'risk'",
        ),
    ],
)
def test_asking_for_what_will_not_be_measured_is_refused(changes, message):
    with pytest.raises(StudyError, match=message):
        run(predictors={"m": NET}, bounds=["jensen"], **changes)


def test_standard_claims_cover_late_predictors_and_count_untested_points():
    sweep = {"predictors": [{"bayes": "bayes"}, {"bayes": "bayes", "r": "ridge"}]}
    (claim,) = run(sweep=sweep).values()
    assert claim["name"] == "r_is_bayes_optimal"
    assert claim["evidence"].endswith("Untested at 1 of the sweep's 2 points")


def test_where_picks_a_swept_list():
    claim = {
        "kind": "below",
        "left": "bayes.risk",
        "right": 1e3,
        "where": {"prompts.w": [[0, 1.0]]},
    }
    claims = run(sweep={"prompts.w": [[0, 1], [500, 0]]}, claims={"small": claim})
    assert claims["small"]["verdict"] == "holds"


def test_a_wrong_prior_with_fewer_groups_skips_odds_that_it_lacks():
    predictors = {"bayes": "bayes", "wrong": {"kind": "bayes", "world": ONE_GROUP}}
    run(predictors=predictors, metrics=[{"kind": "log_odds", "group": 2}])
    rows = tables.read(Path("results/mine"), "curves")
    assert {row["series"] for row in rows if "odds" in row["metric"]} == {"bayes"}


def test_copies_of_a_model_that_read_their_own_folders_are_two_models():
    for name, value in (("a", "0"), ("b", "5")):
        Path(name).mkdir()
        Path(name, "c.txt").write_text(value)
        Path(name, "m.py").write_text(
            "from pathlib import Path\n"
            "def f(x, y): return 0 * y + float((Path(__file__).parent / 'c.txt').read_text())"
        )
    run(predictors={name: {"kind": "python", "target": f"{name}/m.py:f"} for name in "ab"})
    assert curve("b")[0] > curve("a")[0] + 10


def test_the_report_escapes_text_from_the_study():
    attack = '<script>alert(1)</script><img src="x">'
    run({"title": attack}, description=attack, predictors={"bayes": "bayes", attack: "ridge"})
    page = Path("results/report.html").read_text()
    assert "<script" not in page and "<img" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize(
    "keys",
    [{"sigma_mu": 0.6, "sigma_w": 0.1}, {"sigma_mu": 0.5, "sigma_w": 0.4, "weights": [0.02, 0.98]}],
)
def test_the_group_retrieved_first_is_neither_the_last_nor_the_priors_favourite(keys):
    world = LinearMixture(mu=[[1], [-1]], w=[[-1], [1]], sigma_y=4, **keys)
    facts = diagnose(world, prompts_for(world, kind="fixed_task", mu=[1], w=[1]), None, 0)
    assert facts["retrieved_group"] == 1 and 2 <= facts["retrieved_k"] <= 8
