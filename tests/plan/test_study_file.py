from collections import Counter

import pytest
import yaml
from examples import planned, study
from workspaces import ROOT, Workspace

from dualicl.core.errors import StudyError
from dualicl.core.loader import kind_class, kinds
from dualicl.plan.pipeline import plan
from dualicl.plan.study import read_study

NAN = float("nan")


def stages(pipeline):
    return Counter(job.stage for job in pipeline.jobs.values())


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("world.sigma_z", 1, r"world\.sigma_z: unknown key; did you mean 'sigma_"),
        ("predictor", {}, r"mine\.predictor: unknown key; did you mean 'predictors'"),
        ("predictors.net.step", 5, r"net\.step: unknown key; did you mean 'steps'"),
        ("predictors.net.kind", "transfomer", r"net\.kind: .*did you mean 'transformer'"),
        ("predictors.net", {"steps": 3}, r"net\.kind: missing"),
        ("predictors", {}, r"predictors: is empty"),
        ("predictors", ["bayes"], r"predictors: must be keys and values"),
        ("predictors.theorem_5_1", "ridge", r"has the same name"),
        ("predictors.bayes.world", {"arrangement": "cube"}, r"bayes\.world: .*dimension 3"),
        ("bounds", ["theorem_51"], r"bounds\[1\]\.kind: .*did you mean 'theorem_5_1'"),
        ("world", None, r"mine\.world: missing"),
        ("world", 3, r"mine\.world: expected keys and values"),
        ("world.mu", [[1, 0], [1]], r"world\.mu: rows are ragged: row 1 has length 2 but row 2"),
        ("world.mu", [1, 0], r"world\.mu\[1\]: expected a list"),
        ("world.mu", [], r"world\.mu: the list is empty"),
        ("world.w", [[1], [2]], r"world\.w: has dimension 1, but mu has 2"),
        ("world.w", [[1, 2]], r"world\.w: has 1 entries, but mu has 2 groups"),
        ("world.w.2.1", "one", r"world\.w\[2\]\[1\]: expected a number"),
        ("world.sigma_w", -1, r"world\.sigma_w: must be greater than or equal to 0"),
        ("world.sigma_w", NAN, r"world\.sigma_w: must be a finite number"),
        ("world.sigma_w", "1/0", r"world\.sigma_w: expected a number"),
        ("world.sigma_w", True, r"world\.sigma_w: expected a number"),
        ("prompts.w", [1e15, 0], r"labels of about 2e.15 are too large beside sigma_y"),
        ("world.sigma_y", 0, r"world\.sigma_y: must be greater than 0"),
        ("world.sigma_x", 1e-200, r"world\.sigma_x: .*1e-15"),
        ("world.delta", 1, r"world\.sigma_mu: 'delta' already sets it"),
        ("world.weights", [0.5, 0.6], r"world\.weights: must sum to 1, not 1\.1"),
        ("world.weights", [1.5, -0.5], r"world\.weights\[2\]: must be greater"),
        ("world.weights", [1], r"world\.weights: has 1 entries"),
        ("prompts.mu", [1, 0, 0], r"prompts\.mu: has dimension 3, but the world has 2"),
        ("prompts.tau_y", -0.1, r"prompts\.tau_y: must be greater"),
        ("prompts.target_group", 3, r"target_group: is 3, but the world has 2 groups"),
        ("prompts.target_group", 0, r"target_group: must be greater than 0"),
        ("prompts.k", [0, 64], r"net\.context: prompts\.k goes up to 64.* k ≤ 31"),
        ("prompts.k", [32], r"k ≤ 31"),
        ("prompts.k", [-1], r"prompts\.k\[1\]: must be greater"),
        ("prompts.k", [1.5], r"prompts\.k\[1\]: expected a whole number"),
        ("prompts.k", [1e12], r"prompts\.k: .*past the limit"),
        ("prompts.k", {"to": 1e8}, r"prompts\.k: is past the limit of 4096"),
        ("prompts.count", 1, r"prompts\.count: must be greater than or equal to 2"),
        ("prompts.count", 1e12, r"prompts\.count: .*past the limit"),
        ("prompts.form", "statistics", r"form: 'net' needs whole sequences"),
        ("predictors.net.heads", 7, r"net\.heads: 7 does not divide"),
        ("predictors.net.steps", 1e9, r"net\.steps: .*past the limit"),
        ("predictors.net.seeds", 1e9, r"net\.seeds: .*100"),
        ("predictors.net.device", "tpu", r"net\.device: must be 'auto'"),
        ("compare_with", ["nett"], r"compare_with: .*did you mean 'net'"),
        ("sweep", {"world.sigma_ww": [1]}, r"sweep\.world\.sigma_ww: unknown key"),
        ("sweep", {"world.sigma_w": [1, -1]}, r"sweep\.world\.sigma_w: must be greater"),
        ("sweep", {"world.sigma_w": 1}, r"sweep\.world\.sigma_w: expected a list"),
        ("sweep", {"predictors.nt.lr": [1]}, r"no 'nt' to change; did you mean 'net'"),
        ("sweep", {"seed": [1]}, r"sweep\.seed: a swept key starts with"),
        (
            "sweep",
            {f"world.sigma_{name}": list(range(1, 99)) for name in ("mu", "w", "x", "y")},
            r"sweep: 92,236,816 combinations are past the limit",
        ),
        ("figures", {"a": {"kind": "curves", "panels": [{"metric": "rsk"}]}}, "mean 'risk'"),
        ("figures", {"a": {"kind": "curves", "columns": "world.d"}}, "not a swept key"),
        ("figures", {"../a": "curves"}, "not a plain folder name"),
    ],
)
def test_bad_input_names_the_key_and_the_cause(tmp_path, path, value, message):
    with pytest.raises(StudyError, match=message) as caught:
        planned(tmp_path, study({path: value}))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "/abs", "..", ".hidden", "a b", "", "a\\b", "x" * 300]
)
def test_an_experiment_needs_a_plain_folder_name(tmp_path, name):
    with pytest.raises(StudyError, match="not a plain folder name"):
        planned(tmp_path, {"experiments": {name: study()["experiments"]["mine"]}})


ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 0\nexperiments: {}\nseed: 1", "line 3: seed: duplicate key, first on line 1"),
        ("seed: 0\nsed: 1\nexperiments: {}", "line 2: sed: unknown key; did you mean 'seed'"),
        ("experiments:\n\tmine: 1", "line 2: .*not tabs"),
        ("experiments: [", "not valid YAML"),
        ("", "needs the key 'experiments'"),
        ("experiments: {}", "needs at least 1"),
        ("format: 2\nexperiments: {}", "format: .*upgrade"),
        ("a: !!python/object:os.system x", "tags"),
        ("a: &a [*a]", "no complete anchor"),
        ("a: " + "[" * 5000 + "]" * 5000, "nesting"),
        (ALIASES, "aliases, past the limit"),
        ("#" * 3_000_000, "past the limit of 2,000,000 bytes"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, text)


def test_a_size_past_the_disk_limit_is_refused(tmp_path):
    changes = {"prompts.k": [31], "prompts.count": 1e8}
    with pytest.raises(StudyError, match=r"count: 102 GB of prompts are past the limit of 20"):
        planned(tmp_path, study(changes))


@pytest.mark.slow
def test_snakemake_shows_one_message_and_loses_nothing(tmp_path):
    space = Workspace(tmp_path)
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "report.html").write_text("earlier")
    space.write(study({"prompts.k": [64]}))
    assert not space.run(succeeds=False)
    assert space.output.count("k ≤ 31") == 1
    assert "Traceback" not in space.output
    assert not (tmp_path / "store").exists()
    assert (tmp_path / "results" / "report.html").read_text() == "earlier"


def test_values_by_scale_and_explicit_values(tmp_path):
    content = study(
        {
            "prompts.count": {"smoke": 10, "laptop": 50},
            "predictors": {"paper": {"kind": "transformer", "steps": 7, "width": {"smoke": 8}}},
        }
    )
    found = {}
    for scale in ("smoke", "laptop", "paper"):
        jobs = {
            job.stage: job.params for job in planned(tmp_path, content, scale=scale).jobs.values()
        }
        recipe = jobs["train"].recipe
        found[scale] = (
            jobs["data"].prompts.count,
            recipe.steps,
            recipe.recipe,
            recipe.width == 8,
        )
    assert found == {
        "smoke": (10, 7, "fast", True),
        "laptop": (50, 7, "fast", False),
        "paper": (50, 7, "paper", False),
    }


def test_shorthand_and_defaults_share_the_keys_of_what_they_stand_for(tmp_path):
    short = {"kind": "linear_mixture", "arrangement": "basis", "d": 2, "delta": "1/4"}
    unit = [[1, 0], [0, 1]]
    long = {"kind": "linear_mixture", "mu": unit, "w": unit, "weights": [0.5, 0.5]}
    long |= {"sigma_mu": 0.5, "sigma_w": 0.5, "sigma_x": 1, "sigma_y": 1}
    keys = [set(planned(tmp_path, study({"world": world})).jobs) for world in (short, long)]
    assert keys[0] == keys[1]


def test_fixed_task_prompts_are_shared_across_worlds_and_prior_prompts_are_not(tmp_path):
    sweep = {"sweep": {"world.sigma_w": [0.1, 0.2, "1/5"]}}
    assert stages(planned(tmp_path, study(sweep)))["data"] == 1
    assert stages(planned(tmp_path, study(sweep | {"prompts": {"kind": "prior"}})))["data"] == 2


@pytest.mark.parametrize(
    ("predictors", "k", "form"),
    [
        ({"b": "bayes", "r": "ridge"}, [0, 10**6], "statistics"),
        ({"b": "bayes"}, [0, 31], "statistics"),
        ({"b": "bayes", "s": "least_squares"}, {"to": 127}, "sequences"),
        ({"n": {"kind": "transformer", "context": 129}}, [0, 128], "sequences"),
    ],
)
def test_statistics_are_drawn_when_all_predictors_allow(tmp_path, predictors, k, form):
    pipeline = planned(tmp_path, study({"predictors": predictors, "prompts.k": k}))
    assert [job.params.form for job in pipeline.jobs.values() if job.stage == "data"] == [form]


def test_a_study_saved_on_windows_plans_the_same_jobs(tmp_path):
    text = yaml.safe_dump(study(title="Étude"), allow_unicode=True)
    expected = set(planned(tmp_path, text).jobs)
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / "saved.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert set(plan(read_study(tmp_path / "saved.yaml")).jobs) == expected


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["smoke", "laptop", "paper"])
def test_every_shipped_study_plans_at_every_scale(scale, monkeypatch):
    monkeypatch.setattr("dualicl.core.extras.is_installed", lambda module: True)
    for path in [ROOT / "config.yaml", *(ROOT / "workflow" / "studies").glob("*.yaml")]:
        assert stages(plan(read_study(path, {"scale": scale})))["evaluate"] > 0


@pytest.mark.parametrize("family", ["worlds", "prompts", "predictors", "metrics", "bounds"])
def test_no_field_has_two_limits_of_one_sort(family):
    """pydantic would keep one of them, and let through what the other forbids."""
    for kind in kinds(family):
        for name, field in kind_class(family, kind).model_fields.items():
            for limit in ("ge", "gt", "le", "lt"):
                values = {getattr(note, limit) for note in field.metadata if hasattr(note, limit)}
                assert len(values) <= 1, f"{kind}.{name}"
