"""Studies of text as far as they go without a model: planning, notices, tables and figures."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from in_process import curve, pending, prepare, run_study, write_study
from texts import episodes, write_datasets
from workspaces import ROOT

from dualicl.core import extras
from dualicl.core.errors import StudyError
from dualicl.plan.costs import request
from dualicl.store import tables

LLM = ROOT / "workflow" / "studies" / "llm.yaml"
TABLE_1 = "table_1 (world.labels = biased): model"
SERVED = {"name": "big", "context": 100, "server": {"url": "http://127.0.0.1:9/v1"}}
CUBE = {"kind": "linear_mixture", "arrangement": "cube", "delta": 1}
POEMS = {"world": {"kind": "dataset", "name": "poem_sentiment"}, "prompts": "demonstrations"}


@pytest.fixture(autouse=True)
def as_if_installed(monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda module: True)


def experiments(run):
    return set(run.pipeline.sections)


def test_without_data_the_experiments_that_need_none_remain():
    run = prepare(LLM)
    assert experiments(run) == {
        "coins",
        "linear_mixture",
        "table_1",
        "biased_addition",
        "linear_classification",
    }
    (notice,) = [
        text for text in run.pipeline.notices if text.startswith("poem_sentiment is missing")
    ]
    assert "Left out: random_labels, random_labels_channel." in notice


def test_one_name_changes_the_model_and_a_server_leaves_out_what_it_cannot_do():
    write_datasets()
    everything = experiments(prepare(LLM))
    run = prepare(LLM, model="some/Model-70B")
    assert experiments(run) == everything
    job = next(j for j in run.pipeline.jobs.values() if j.label == TABLE_1)
    assert job.params.predictor.model.name == "some/Model-70B"
    assert request(job).gpu == 1
    assert request(job).mem_mb > 280_000
    left_out = everything - experiments(prepare(LLM, model=SERVED))
    assert left_out == {"coins", "random_labels_channel", "fine_tuning", "fine_tuning_control"}


def test_workstation_adds_to_what_a_laptop_runs():
    write_datasets()
    found = {
        scale: {
            name: set(section.experiment.claims)
            for name, section in prepare(LLM, scale=scale).pipeline.sections.items()
        }
        for scale in ("laptop", "workstation")
    }
    larger = found["workstation"].keys() - found["laptop"].keys()
    assert larger == {"many_random_labels", *(name for name in larger if "ladder" in name)}
    assert len(larger) == 4
    assert all(found["laptop"].values())
    assert all(claims <= found["workstation"][name] for name, claims in found["laptop"].items())


def test_correct_labels_are_the_same_prompts_without_the_bias_and_have_the_same_truth():
    sums = {"kind": "addition", "bias": 3}
    drawn = (episodes(sums | change, k=5) for change in ({}, {"labels": "correct"}, {"bias": 0}))
    for biased, correct, unbiased in zip(*drawn, strict=True):
        assert correct.queries == biased.queries
        assert correct.demonstrations == unbiased.demonstrations
        pairs = zip(biased.demonstrations, correct.demonstrations, strict=True)
        assert {(a.input == b.input, int(a.output) - int(b.output)) for a, b in pairs} == {
            (True, 3)
        }


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("condition", ["gold", "random_labels"]),
        ("condition", ["both", "recognition"]),
        ("condition", ["unrelated_labels", "random_unrelated_labels"]),
        ("correct", [1, 0]),
    ],
)
def test_a_control_differs_only_in_its_labels_and_is_paired(key, values):
    write_datasets()
    reviews, sizes = {"kind": "dataset", "name": "mr"}, {"k": 8, "seeds": 4, "balanced": True}
    for control, spoilt in zip(
        *(episodes(reviews, **sizes, **{key: v}) for v in values), strict=True
    ):
        assert control.queries == spoilt.queries and control.demonstrations != spoilt.demonstrations
        assert [i.input for i in control.demonstrations] == [i.input for i in spoilt.demonstrations]

    # A guess ignores the labels, so all of its noise must cancel.
    same = {"kind": "close", "left": "guess.macro_f1", "right": 0, "absolute": 0.001}
    experiment = {"world": reviews, "prompts": {"kind": "demonstrations", **sizes}, "figures": {}}
    experiment |= {"predictors": {"guess": "chance"}, "sweep": {f"prompts.{key}": values}}
    write_study(
        experiment | {"claims": {"same": same | {"control": {f"prompts.{key}": values[0]}}}}
    )
    run_study()
    assert tables.read(Path("results"), "claims")[0]["verdict"] == "holds"


def test_the_command_line_changes_keys_of_the_model():
    def model(**config):
        jobs = prepare(LLM, **config).pipeline.jobs.values()
        return next(j for j in jobs if j.label == TABLE_1).params.predictor.model

    assert model(set="model.chat=true").chat
    assert model(set=["model=gpt2", "model.revision=abc"]).revision == "abc"
    as_snakemake_gives = {"seed": "3", "max_tokens": "null", "stop": ["END"]}
    found = model(model=SERVED | {"server": SERVED["server"] | {"options": as_snakemake_gives}})
    assert found.server.options == {"seed": 3, "max_tokens": None, "stop": ["END"]}


def test_a_sampled_share_of_zero_is_not_taken_as_exact():
    claim = {"kind": "below", "left": "m.accuracy", "right": 0.01}
    prompts = {"kind": "demonstrations", "k": 2, "seeds": 2, "count": 2}
    Path("train.csv").write_text("input,output\na,no\nb,no\n")
    Path("test.csv").write_text("input,output\nc,yes\nd,yes\n")
    files = {"kind": "text_file", "train": "train.csv", "test": "test.csv"}
    always_wrong = {"world": files, "prompts": prompts, "predictors": {"m": "majority"}}
    write_study(always_wrong | {"claims": {"none": claim}})
    run_study()
    assert curve("m", "accuracy") == [0]
    assert tables.read(Path("results"), "claims")[0]["verdict"] == "inconclusive"


@pytest.mark.slow
def test_planning_imports_no_model_library():
    program = (
        "import sys, pathlib, dualicl.core.extras\n"
        "dualicl.core.extras.is_installed = bool\n"
        "sys.modules.update(torch=None, transformers=None, openai=None, huggingface_hub=None)\n"
        "from dualicl.pipeline.run import Run\n"
        "Run.from_command_line([pathlib.Path(sys.argv[1])], {})"
    )
    write_datasets()
    assert subprocess.run([sys.executable, "-c", program, LLM]).returncode == 0


def test_the_extra_is_asked_for_by_name(monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda module: False)
    with pytest.raises(StudyError, match=r"pip install 'dualicl\[llm\]'"):
        prepare(LLM)


def test_keys_ignore_the_servers_address_and_the_datas_place():
    def keys(url, data, **more):
        write_datasets(Path(data))
        write_study(POEMS, model=SERVED | {"server": {"url": url}} | more, data=data)
        return {job.key for job in prepare().pipeline.jobs.values() if job.stage == "evaluate"}

    first = keys("http://127.0.0.1:9/v1", "here")
    assert keys("http://127.0.0.1:10/v1", "there") == first
    assert keys("http://127.0.0.1:9/v1", "here", revision="later") != first


def test_neither_modality_has_the_code_of_the_other_in_its_keys():
    def code(experiment):
        write_study(experiment, model="some/model")
        jobs = prepare().pipeline.jobs.values()
        return {name.removeprefix("dualicl.") for job in jobs for name in job.code}

    write_datasets()
    numbers = code({"world": CUBE, "prompts": "prior", "diagnosis": True})
    text = code(POEMS | {"predictors": {"a": "language_model", "b": "chance"}, "compare_with": "b"})
    for part in ("llm", "datasets", "core.episodes", "stages.text", "evaluation.text_scoring"):
        assert not [name for name in numbers if name.startswith(part)]
        assert [name for name in text if name.startswith(part)]
    for part in ("inference", "store.prompt_store", "stages.evaluate", "evaluation.scoring"):
        assert not [name for name in text if name.startswith(part)]
        assert [name for name in numbers if name.startswith(part)]


def test_text_takes_metrics_and_comparisons_for_figures_and_claims():
    write_datasets()
    plain = {
        "world": {"kind": "dataset", "name": ["mr", "subj"]},
        "prompts": {"kind": "demonstrations", "k": [0, 3], "seeds": 6, "count": 10},
        "predictors": {"most": "majority", "guess": "chance"},
    }
    write_study(plain)
    run_study()
    before = tables.read(Path("results/mine"), "curves")

    apart = {"kind": "below", "left": 0.1, "right": "most.gap_to_guess", "k": 3}
    figure = {"kind": "curves", "panels": [{"metric": "gap_to_guess_on_mr"}]}
    more = {"metrics": ["accuracy"], "compare_with": ["guess", "most"]}
    write_study(plain | more | {"claims": {"apart": apart}, "figures": {"gap": figure}})
    assert not pending()  # no predictor answers again
    run_study()
    after = tables.read(Path("results/mine"), "curves")
    assert [row for row in after if not row["metric"].startswith("gap_to_")] == before

    answers = tables.read(Path("results/mine"), "answers")
    most, guess = ([r for r in answers if r["series"] == name] for name in ("most", "guess"))
    differ = [a["answer"] != b["answer"] for a, b in zip(most, guess, strict=True) if a["k"] == 3]
    assert curve("most", "gap_to_guess")[1] == pytest.approx(sum(differ) / len(differ))
    assert curve("guess", "gap_to_most") == curve("most", "gap_to_guess")
    assert tables.read(Path("results"), "claims")[0]["verdict"] == "holds"
    assert list(Path("results/mine").glob("gap.*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"world": {"kind": "dataset", "name": "sik"}}, "did you mean 'sick'"),
        ({"prompts": "prior"}, "takes the kind demonstrations"),
        ({"predictors": {"r": "ridge"}}, "predictors.r"),
        ({"world": CUBE}, "world of text"),
        ({"metrics": ["risk"]}, "risk needs a world of numbers, .* kinds accuracy, error_rate"),
        ({"metrics": ["w_distance"]}, "w_distance needs a world of numbers"),
        ({"metrics": ["sim_am"]}, "none of the predictors: it needs fine_tuned"),
        ({"metrics": ["retrieval_error_rate"]}, "needs a world with biased labels"),
        ({"metrics": [{"kind": "accuracy", "choices": 2}]}, "choices: applies to numbered"),
        ({"world": "addition", "metrics": "macro_f1"}, "addition has none"),
        ({"world": CUBE, "prompts": "prior", "metrics": "macro_f1"}, "needs a world of text"),
        ({"bounds": ["jensen"]}, "jensen needs a world of numbers, and dataset has text$"),
        ({"compare_with": ["modle"]}, "did you mean 'model'"),
        ({"prompts": {"kind": "demonstrations", "k": 601}}, "has 600 examples"),
        ({"prompts": {"kind": "demonstrations", "seeds": 1}}, "seeds"),
        (
            {"prompts": {"kind": "demonstrations", "condition": "inputs_only", "labels": "gold"}},
            "sets it",
        ),
        (
            {"world": "addition", "prompts": {"kind": "demonstrations", "labels": "random"}},
            "has none",
        ),
        (
            {
                "world": "addition",
                "predictors": {"m": {"kind": "language_model", "scoring": "direct"}},
            },
            "no options",
        ),
        ({"predictors": {"m": "concept_selection"}}, "two or more data sets"),
        ({"predictors": {"m": "fine_tuned"}}, "leave 0 out"),
        ({"predictors": {"m": {"kind": "language_model", "model": "./none"}}}, "there is no file"),
    ],
)
def test_a_mistake_is_named_before_any_job(change, message):
    write_datasets()
    write_study(POEMS | change, model="some/model")
    with pytest.raises(StudyError, match=message):
        prepare()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (None, "key 'model'"),
        (SERVED | {"server": {}}, "url: missing"),
        (SERVED | {"server": "http://me:SECRET@127.0.0.1:9"}, "no password"),
        (SERVED | {"server": "http://127.0.0.1:9a"}, "Port"),
        (SERVED | {"context": None}, "cut a long prompt silently"),
        (SERVED | {"server": {"url": "127.0.0.1:9"}}, "expected an address"),
        (SERVED | {"server": {"url": "http://me:SECRET@127.0.0.1:9"}}, "no password"),
        (SERVED | {"server": {"url": "http://127.0.0.1:9?key=SECRET"}}, "no password"),
        (SERVED | {"server": SERVED["server"] | {"key_variable": "sk-SECRET"}}, "not the key"),
        (SERVED | {"server": SERVED["server"] | {"api_key": "SECRET"}}, "unknown key"),
    ],
)
def test_a_mistake_in_the_model_is_named_without_any_secret(model, message):
    write_study({"world": "addition", "prompts": "demonstrations"}, model=model)
    with pytest.raises(StudyError, match=message) as caught:
        prepare()
    assert "SECRET" not in str(caught.value)


def test_a_study_of_baselines_runs_and_reports_what_was_missing():
    published = {"title": "Big", "source": "A paper", "k": [32], "values": {"accuracy": [0.9]}}
    linear = {
        "world": {"kind": "linear_classification", "d": 1},
        "prompts": {"kind": "demonstrations", "k": [0, 32], "balanced": True, "seeds": 20},
        "predictors": {"svc": "svc", "majority": "majority"},
        "published": {"big": published},
        "figures": {"a": {"kind": "across", "along": "series", "k": "mean"}, "b": "curves"},
    }
    study = {"experiments": {"mine": linear, "verses": POEMS | {"predictors": {"m": "majority"}}}}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    run_study()
    assert curve("svc", "accuracy")[1] > 0.9
    assert curve("majority", "accuracy")[1] == pytest.approx(0.5, abs=0.08)
    folder = Path("results/mine")
    (quoted,) = [row for row in tables.read(folder, "curves") if row["series"] == "big"]
    assert (quoted["value"], quoted["stderr"]) == (0.9, None)
    assert tables.about(folder)["series"]["big"]["title"] == "Big (published)"
    assert len(tables.read(folder, "answers")) == 2 * 2 * 20 * 20
    means = {(r["series"], r["metric"]): r["value"] for r in tables.read(folder, "averages")}
    assert means["svc", "accuracy"] == pytest.approx(sum(curve("svc", "accuracy")) / 2)
    assert "Left out: verses" in Path("results/report.html").read_text(encoding="utf-8")
