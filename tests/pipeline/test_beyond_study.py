"""The shipped study `beyond`: a copy of it runs at smoke scale, and it plans at the others."""

from pathlib import Path

import pytest
from examples import written_experiments
from in_process import dualicl, prepare, run_study
from printing import assert_all_fit_a_column
from workspaces import ROOT

from dualicl.store import tables

pytestmark = pytest.mark.slow
BEYOND = ROOT / "workflow" / "studies" / "beyond.yaml"
NAMES = set(written_experiments(BEYOND))


def test_every_experiment_has_a_figure_and_verdicts():
    dualicl("init", "--from", "beyond")
    run_study(scale="smoke")
    claims = tables.read(Path("results"), "claims")
    assert {path.parent.name for path in Path("results").glob("*/*.png")} == NAMES
    assert {claim["experiment"] for claim in claims} == NAMES
    exact = ("bayes_passes", "bayes_ignores_order", "laplace_is_bayes", "ridge_is_one_group")
    assert {claim["verdict"] for claim in claims if claim["name"] in exact} == {"holds"}
    assert_all_fit_a_column(Path("results"))


@pytest.mark.parametrize("scale", ["laptop", "workstation", "paper"])
def test_it_plans_at_every_scale(scale):
    assert set(prepare(BEYOND, scale=scale, device="cpu").pipeline.sections) == NAMES
