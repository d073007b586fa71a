"""The options of `dualicl`, its starter study and its schema."""

import json
import sys
from base64 import b64decode
from functools import cache
from pathlib import Path

import jsonschema
import pytest
from examples import study
from in_process import dualicl, pending, refusal
from workspaces import ROOT

from dualicl import __version__
from dualicl.cli.main import COMMANDS, main
from dualicl.cli.shared import shipped
from dualicl.plan.yaml_file import read_yaml


def test_help_and_version(capsys):
    for words in (["--version"], [], *([name, "--help"] for name in COMMANDS)):
        with pytest.raises(SystemExit) as stop:
            main(words)
        assert stop.value.code == 0
    released = read_yaml(ROOT / "CITATION.cff").data["version"]
    assert released == __version__
    assert capsys.readouterr().out.startswith(f"dualicl {released}\nusage: dualicl")


def test_init_writes_a_study_that_plans_and_overwrites_nothing():
    dualicl("init")
    assert pending()["train"] == 1
    Path("study.yaml").write_text("mine")
    assert "study.yaml exists" in refusal("init")
    assert Path("study.yaml").read_text() == "mine"
    dualicl("init", "--force", "--from", "paper")
    assert "figure_9" in read_yaml(Path("study.yaml")).data["experiments"]


def test_bad_arguments_get_one_line():
    dualicl("init")
    assert "no study file absent.yaml" in refusal("run", "absent.yaml")
    assert "did you mean 'my_prior'" in refusal("plan", "--set", "experiments.myprior.world.d=1")
    assert "expected a whole number" in refusal("plan", "--set", "seed=1.5")
    assert "there is no store" in refusal("prune")


def snakemake_arguments(monkeypatch, *words):
    """What `dualicl run` starts, as Snakemake itself understands it."""
    from snakemake.cli import get_argument_parser, parse_config

    started = []
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # so that what the command sets ends with the test
    monkeypatch.setattr("dualicl.cli.run.end_quietly_on_interrupt", lambda _: None)
    monkeypatch.setattr("snakemake.cli.main", lambda: started.extend(sys.argv))
    dualicl("run", *words)
    arguments = get_argument_parser().parse_args(started[1:])
    assert not set("".join(arguments.config)) & set("'\"\\$ ")  # which a cluster job would lose
    return arguments, json.loads(b64decode(parse_config(arguments.config)["packed"]))


def test_run_hands_snakemake_the_study_and_every_other_option(monkeypatch):
    name, overrides = "a: [1].yaml", ["title='é, \"x\": 1'", "a.k=[1e-3, {to: 4}]"]
    Path(name).touch()
    words = ["--retries", "3", "--set", overrides[0], "--scale", "smoke", "-c", "1", "-k", name]
    arguments, config = snakemake_arguments(monkeypatch, *words, "--config", overrides[1])
    assert config == {"study": str(Path(name).absolute()), "set": overrides, "scale": "smoke"}
    assert (arguments.retries, arguments.keep_going, arguments.cores) == (3, True, 1)


def test_run_takes_a_file_as_its_target_and_snakemakes_form_of_set(monkeypatch):
    words = ["paper", "results/a/b.png", "--config", "set=[a.b=1, c=2]", "set=d.e=3"]
    arguments, config = snakemake_arguments(monkeypatch, *words)
    assert (arguments.targets, config["set"]) == (["results/a/b.png"], ["a.b=1", "c=2", "d.e=3"])


def test_run_finds_shipped_studies_and_profiles(monkeypatch):
    arguments, config = snakemake_arguments(monkeypatch, "--profile", "slurm")
    assert config["study"] == str(ROOT / "config.yaml")
    assert str(ROOT / "profiles" / "slurm") in str(arguments.profile)


@cache
def validator():
    schema = json.loads(dualicl("schema"))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


STUDIES = [
    *shipped.studies().values(),
    *ROOT.glob("workflow/studies/*/*.yaml"),
    *ROOT.glob("examples/*/study.yaml"),
    ROOT / "src/dualicl/cli/starter/study.yaml",
]


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_schema_accepts_the_shipped_studies(path):
    validator().validate(read_yaml(path).data)


@pytest.mark.parametrize(
    ("key", "good", "bad"),
    [
        ("world.sigma_w", "1/16", "1/sixteen"),
        ("world.sigma_w", {"smoke": 1, "paper": "1e-3"}, {"smoke": 1, "papre": 2}),
        ("world.sigma_w", {"smoke": 1}, {"smoke": -1}),
        ("world.arrangement", "cube", "cueb"),
        ("prompts.k", {"to": 8, "spacing": "doubling"}, {"too": 8}),
        ("prompts.tau_x", [1, 0], [1, "wide"]),
        ("predictors.r", "ridge", "rigde"),
        ("predictors.r", {"kind": "ridge", "alpha": 1}, {"kind": "ridge", "alfa": 1}),
        ("predictors.net.seeds", 3, 1.5),
        ("predictors.bayes.world", {"sigma_w": 1}, 3),
        ("predictors.m", {"kind": "python", "target": "m.py:f", "a": 1}, {"kind": "pyton"}),
        ("predictors.m", {"kind": "table", "path": "t.csv"}, {"kind": "table", "file": "t.csv"}),
        ("sweep", {"world.sigma_w": {"smoke": [1]}}, {"wrold.sigma_w": [1]}),
        ("predictors.net.warmup", 0.5, 2),
        ("bounds", "jensen", ["jensne"]),
    ],
)
def test_the_schema_rejects_a_slip(key, good, bad):
    validator().validate(study({key: good}))
    assert not validator().is_valid(study({key: bad}))


def test_the_schema_rejects_unknown_keys_at_every_level():
    for content in (study(sede=1), study({"promts": {}}), study({"world.sigma_ww": 1})):
        assert not validator().is_valid(content)
