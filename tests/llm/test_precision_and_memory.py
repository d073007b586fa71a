"""What is settled before a model answers: its precision, and whether it fits."""

from pathlib import Path

import pytest
from in_process import prepare, run_study, write_study
from tiny_models import loaded, write_model

from dualicl.core.errors import JobError
from dualicl.llm import hub, loading, memory, precision
from dualicl.store import tables

pytestmark = pytest.mark.llm
SUMS = {"world": "addition", "prompts": {"kind": "demonstrations", "k": 1, "seeds": 2, "count": 1}}


def facts():
    rows = tables.read(Path("results/mine"), "facts")
    return {row["name"]: row["text"] or row["value"] for row in rows}


@pytest.mark.parametrize(
    ("has_it", "allowed", "chosen", "reason"),
    [
        (True, 1.0, "bfloat16", "nats a token from float32"),
        (True, 1e-9, "float32", "nats a token from float32"),
        (False, 1.0, "float32", "no bfloat16 arithmetic"),
    ],
)
def test_auto_is_bfloat16_only_where_it_agrees(monkeypatch, has_it, allowed, chosen, reason):
    monkeypatch.setattr(precision, "has_bfloat16", lambda place: has_it)
    monkeypatch.setattr(precision, "MOST_DIVERGENCE", allowed)
    name = write_model()
    write_study(SUMS, model={"name": name, "precision": "auto"}, device="cpu")
    run_study()
    assert chosen in facts()["model"]
    assert reason in facts()["precision"]
    assert facts()["parameters"] == loaded(name).network.num_parameters()

    # The choice is kept, and its replies are those of the precision named outright.
    monkeypatch.setattr(loading, "load", None)
    run_study(set=["experiments.mine.metrics=[accuracy]", "evaluation_batch=3"])
    run_study(set=[f"model.precision={chosen}"])


def test_auto_is_float32_for_symbols_and_for_fine_tuning():
    coins = {"kind": "markov_mixture", "order": 0, "symbols": 2, "alpha": 1}
    classes = {"kind": "demonstrations", "k": 2}
    for experiment in (
        {"world": coins, "prompts": "prior", "predictors": {"m": "language_model"}},
        {"world": "linear_classification", "prompts": classes, "predictors": {"m": "fine_tuned"}},
    ):
        write_study(experiment, model={"name": "some/model", "precision": "auto"})
        (job,) = [job for job in prepare().pipeline.jobs.values() if job.stage == "evaluate"]
        assert job.params.predictor.model.precision == "float32"


def test_a_model_that_cannot_fit_is_refused_by_its_files(monkeypatch):
    name = write_model()
    size = loaded(name).network.num_parameters()
    monkeypatch.setattr(memory, "room", lambda device: 3 * size)
    with pytest.raises(JobError, match=r"does not fit in memory: .* Set its precision to bfloat16"):
        loaded(name)
    assert loaded(name, precision="bfloat16")
    write_study(SUMS, model={"name": name, "precision": "auto"}, device="cpu")
    run_study()
    assert "float32 does not fit" in facts()["precision"]


@pytest.mark.parametrize("wanted", ["float32", "auto"])
def test_or_by_its_name_before_it_is_downloaded(monkeypatch, wanted):
    monkeypatch.setattr(hub, "commit", lambda model: "abc")
    monkeypatch.setattr(hub, "files", None)
    write_study(SUMS, model={"name": "nobody/Giant-90000B", "precision": wanted}, device="cpu")
    with pytest.raises(JobError, match=r"does not fit in memory: .* Use a smaller model"):
        run_study()
