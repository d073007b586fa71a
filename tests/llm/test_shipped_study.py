"""The shipped study at smoke scale, with a real model; and what reruns when something changes."""

import shutil
from pathlib import Path

import pytest
from examples import written_experiments
from in_process import pending, run_study, write_study
from printing import assert_all_fit_a_column
from texts import write_datasets
from tiny_models import SMALLEST, write_model
from workspaces import ROOT

from dualicl.llm import loading
from dualicl.store import tables

pytestmark = pytest.mark.llm
LLM = ROOT / "workflow" / "studies" / "llm.yaml"


def test_every_experiment_runs_and_can_be_scored_again_without_the_model(monkeypatch):
    write_datasets()
    run_study(LLM, scale="smoke")
    names = written_experiments(LLM)
    assert all(list(Path("results", name).glob("*.png")) for name in names)
    assert_all_fit_a_column(Path("results"))
    claims = tables.read(Path("results"), "claims")
    assert {claim["experiment"] for claim in claims} == set(names)
    assert all(SMALLEST in claim["evidence"] for claim in claims)
    flipped = next(claim for claim in claims if claim["name"] == "follows_flipped_labels")
    assert "needs scale" in flipped["evidence"]

    def answers():
        return {
            p.parent.name: tables.read(p.parent, "answers")
            for p in Path("store/evaluate").glob("*/done")
        }

    first = answers()
    shutil.rmtree("store/evaluate")
    monkeypatch.setattr(loading, "load", None)
    shutil.rmtree("store/table")
    run_study(LLM, scale="smoke")
    assert answers() == first


def test_new_weights_in_a_folder_are_a_new_model():
    prompts = {"kind": "demonstrations", "k": 1, "seeds": 2, "count": 2}
    write_study({"world": "addition", "prompts": prompts}, model=write_model())
    run_study()
    first = tables.read(Path("results/mine"), "answers")
    assert not pending()
    write_model(seed=1)
    assert pending() == {"evaluate": 1}
    run_study()
    assert tables.read(Path("results/mine"), "answers") != first
