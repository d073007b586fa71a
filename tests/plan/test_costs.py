"""What jobs ask a cluster for. Nothing here needs Slurm."""

import re
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
import yaml
from workspaces import ROOT, Workspace

from dualicl.nn.gpu_locks import SLOTS
from dualicl.pipeline.run import Run
from dualicl.plan.costs import MAX_TRAINING_MINUTES, announce, cost, is_large_evaluation, request

HOUR = 60
LARGE = {"recipe": "paper", "layers": 4, "width": 512}


def study(count=1000, **net):
    experiment = {
        "world": {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": "1/16"},
        "prompts": {"kind": "prior", "k": [0, 31], "count": count},
        "predictors": {"bayes": {"kind": "bayes"}, "net": {"kind": "transformer", **net}},
    }
    return {"experiments": {"mine": experiment}}


@pytest.fixture
def planned(tmp_path):
    """Plans a study, and returns its training and that model's evaluation."""

    def planned(written, **config):
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(written), encoding="utf-8")
        jobs = Run.from_command_line([tmp_path / "study.yaml"], config).pipeline.jobs.values()
        evaluation = next(j for j in jobs if j.stage == "evaluate" and "model" in j.inputs)
        return evaluation.inputs["model"], evaluation

    return planned


def default_jobs(scale):
    run = Run.from_command_line([ROOT / "config.yaml"], {"scale": scale})
    return list(run.pipeline.jobs.values())


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize(
    ("larger", "needs_memory"),
    [
        ({"steps": 4000}, False),
        ({"width": 1024}, True),
        ({"layers": 8}, True),
        ({"batch_size": 1024}, True),
        ({"context": 128}, True),
    ],
)
def test_a_larger_training_asks_for_more(planned, device, larger, needs_memory):
    base = LARGE | {"steps": 2000, "batch_size": 256}
    small, large = (
        request(planned(study(**net), device=device)[0]) for net in (base, base | larger)
    )
    assert large.runtime > small.runtime
    assert (large.mem_mb > small.mem_mb) == needs_memory


def test_a_larger_evaluation_asks_for_more(planned):
    base, more_prompts, wider = (
        request(planned(written, device="cpu")[1])
        for written in (
            study(10_000, **LARGE),
            study(100_000, **LARGE),
            study(10_000, **LARGE | {"width": 1024}),
        )
    )
    assert more_prompts.runtime > base.runtime
    assert more_prompts.mem_mb == base.mem_mb  # prompts are read a block at a time
    assert wider.runtime > base.runtime
    assert wider.mem_mb > base.mem_mb


@pytest.mark.parametrize(
    ("of_study", "of_model", "gpus"),
    [
        ("auto", None, 1),
        ("cuda", None, 1),
        ("cpu", None, 0),
        ("mps", None, 0),
        ("cuda", "cpu", 0),
        ("cpu", "cuda", 1),
    ],
)
def test_the_device_decides_on_a_gpu(planned, of_study, of_model, gpus):
    training, evaluation = planned(study(10_000, device=of_model, **LARGE), device=of_study)
    assert request(training).gpu == gpus
    assert request(training).cpus_per_task == (2 if gpus else 8)
    assert request(evaluation).gpu == gpus
    assert training.options["device"] == evaluation.options["device"] == (of_model or of_study)


@pytest.mark.parametrize(("of_study", "of_model"), [("auto", None), ("cuda", "auto")])
def test_auto_leaves_a_tiny_model_on_the_cpu(planned, of_study, of_model):
    for job in planned(study(device=of_model), device=of_study):
        assert (job.options["device"], request(job).gpu) == ("cpu", 0)


def test_auto_gives_a_gpu_to_a_tiny_model_that_would_train_for_hours(planned):
    training = planned(study(steps=1_000_000))[0]
    assert (training.options["device"], request(training).gpu) == ("auto", 1)


def test_a_tiny_model_trains_on_a_gpu_if_told_to_and_is_scored_without(planned):
    assert [request(job).gpu for job in planned(study(), device="cuda")] == [1, 0]


@pytest.mark.parametrize(
    ("net", "asked"), [({}, (0, 1)), (LARGE, (1, SLOTS)), ({"batch_size": 65_536}, (1, SLOTS))]
)
def test_only_a_small_training_shares_a_gpu_and_never_on_a_cluster(planned, net, asked):
    training = planned(study(**net), device="cuda")[0]
    local = request(training, can_share=True)
    assert (local.gpu, local.gpu_slots) == asked and request(training).gpu == 1


@pytest.mark.slow
def test_a_limit_on_gpus_counts_small_trainings_in_slots(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write(study(10, seeds=2) | {"device": "cuda"})
    hidden = {"CUDA_VISIBLE_DEVICES": ""}  # so that the trainings end at once
    workspace.run("--verbose", "--resources", "gpu=1", succeeds=False, env=hidden)
    left = re.findall(
        r"Resources (?:before|after) job selection.*'gpu_slots': (\d+)", workspace.output
    )
    assert (int(left[0]), int(min(left))) == (SLOTS, SLOTS - 2)  # both ran at once


def test_a_retry_asks_for_more(planned):
    for job in planned(study()):
        first, second = request(job), request(job, attempt=2)
        assert second.runtime > first.runtime
        assert second.mem_mb > first.mem_mb


def test_only_a_training_has_its_time_capped_as_only_it_resumes(planned):
    training, evaluation = planned(study(1_000_000), scale="paper", device="cpu")
    assert request(training, attempt=4).runtime == MAX_TRAINING_MINUTES
    assert request(evaluation).runtime > MAX_TRAINING_MINUTES


def test_an_evaluation_is_large_by_its_model_or_its_prompts(planned):
    assert not is_large_evaluation(planned(study())[1])
    assert is_large_evaluation(planned(study(1_000_000))[1])
    assert is_large_evaluation(planned(study(10, **LARGE))[1])


def test_a_users_function_never_runs_on_the_login_node(planned):
    job = planned(study())[1]
    own = SimpleNamespace(kind="python", runs_users_code=True, detail=None)
    assert is_large_evaluation(
        replace(job, params=job.params.model_copy(update={"predictor": own}))
    )
    assert is_large_evaluation(
        replace(job, params=job.params.model_copy(update={"references": {"own": own}}))
    )


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["smoke", "laptop", "paper"])
def test_only_published_sizes_ask_for_a_gpu_to_train_and_to_be_scored(scale):
    for job in default_jobs(scale):
        training = job if job.stage == "train" else job.inputs.get("model")
        is_published = training is not None and training.params.recipe.width == 1024
        assert request(job).gpu == is_published, job.label


def test_the_smoke_study_submits_no_evaluation():
    assert not any(map(is_large_evaluation, default_jobs("smoke")))


def test_the_published_size_fits_an_ordinary_cluster(planned):
    training, evaluation = planned(study(512_000), scale="paper")
    assert 2 * HOUR < request(training).runtime < 12 * HOUR
    assert 4000 < request(training).mem_mb < 16_000
    assert HOUR / 2 < request(evaluation).runtime < 4 * HOUR


@pytest.mark.slow
def test_at_paper_scale_the_login_node_gets_only_short_jobs():
    for job in default_jobs("paper"):
        if job.stage == "train" or is_large_evaluation(job):
            assert request(job).mem_mb < 32_000, job.label
        else:
            assert cost(job).core_seconds < 120, job.label


def test_the_estimate_names_a_gpu_only_if_one_is_asked_for(planned):
    assert "GPU" in announce(list(planned(study(**LARGE))), 2)
    assert "GPU" not in announce(list(planned(study(**LARGE), device="cpu")), 2)


@pytest.mark.slow
def test_a_dry_run_shows_the_requests_and_ends_with_the_estimate(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write(study(10, **LARGE))
    workspace.run("--dry-run")
    output = workspace.output
    rules = Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))
    assert (rules["train"], rules["evaluate"], rules["evaluate_large"]) == (1, 1, 1)
    assert sorted(re.findall(r"\bgpu=(\d)", output)) == ["0", "1"]
    assert "cpus_per_task=8" in output  # although Snakemake was given two cores
    count, estimate = output.splitlines()[-2:]
    assert "jobs to run" in count
    assert estimate.startswith("Estimated cost")


def test_the_default_profile_overrides_nothing_in_the_slurm_one():
    default, slurm = (
        yaml.safe_load((ROOT / "profiles" / name / "config.yaml").read_text(encoding="utf-8"))
        for name in ("default", "slurm")
    )
    assert not default.keys() & slurm.keys()
    assert "cores" not in default | slurm
