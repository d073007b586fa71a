"""A finite training set, snapshots at chosen steps, and starting from other weights."""

from collections import Counter
from pathlib import Path

import pytest
import torch
from examples import planned, tetrahedron
from in_process import pending, prepare, run_study, write_study

import dualicl
from dualicl.nn.weights import load_tensors
from dualicl.training.batches import Batches
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer

CPU, WORLD = torch.device("cpu"), tetrahedron(1 / 16)
NET = {"kind": "transformer", "steps": 24, "context": 4, "batch_size": 8}
EXPERIMENT = {
    "world": {"kind": "linear_mixture", "mu": [[1], [-1]], "w": [[1], [-1]], "delta": 0.25},
    "prompts": {"kind": "prior", "k": {"to": 3}, "count": 50},
}


def sequences(size, steps, seed=0):
    recipe = Training(steps=500, context=4, batch_size=24, dataset_size=size)
    batches = Batches(WORLD, recipe, (0, seed), CPU)
    return [value for step in steps for value in batches.of_step(step)[1][:, 0].tolist()]


@pytest.mark.parametrize("size", [5, 300])
def test_each_pass_has_every_sequence_once_in_a_new_order(size):
    seen = sequences(size, range(200))
    passes = [seen[start : start + size] for start in range(0, 4 * size, size)]
    assert all(Counter(each) == dict.fromkeys(passes[0], 1) for each in passes)
    assert len(set(map(tuple, passes))) > 2
    assert set(seen) < set(sequences(size + 1, range(200)))
    assert not set(seen) & set(sequences(size, range(200), seed=1))
    resumed = sequences(size, range(150, 200))
    assert resumed == seen[-len(resumed) :]


@pytest.mark.gpu
def test_a_gpu_gets_the_same_finite_set():
    recipe = Training(steps=5, context=4, batch_size=24, dataset_size=9)
    ours, theirs = (Batches(WORLD, recipe, (0, 0), d) for d in (CPU, torch.device("cuda")))
    assert torch.equal(ours.of_step(3)[0], theirs.of_step(3)[0].cpu())


def test_a_tiny_training_set_is_overfitted():
    keys = {"steps": 150, "context": 8, "batch_size": 32}
    tiny, fresh = (dualicl.train(WORLD, **keys, dataset_size=size) for size in (4, None))
    assert dualicl.audit(tiny, WORLD).gap.value > 3 * dualicl.audit(fresh, WORLD).gap.value


def trainings():
    return [job for job in prepare().pipeline.jobs.values() if job.stage == "train"]


def test_listed_snapshots_are_scored_and_only_their_steps_are_taken_again():
    def with_snapshots(snapshots):
        net = NET | {"recipe": "gpt2", "snapshots": snapshots}
        write_study(EXPERIMENT | {"predictors": {"net": net}})
        return pending()["train"]

    with_snapshots("none")
    run_study()
    (first,) = trainings()
    assert with_snapshots([10, 16]) == 0  # those are always saved
    assert with_snapshots([5, 3, 24]) == 1
    assert not any("other code" in line for line in run_study())
    (second,) = trainings()
    steps = dualicl.load_results("results/mine", "snapshots")["step"].to_pylist()
    assert set(steps) == {3, 5, 24}
    assert dualicl.store.read_json(second.folder / "record.json")["continued"]["steps_reused"] == 19
    ends = (load_tensors(job.folder / "model.safetensors") for job in (first, second))
    assert all(map(torch.equal, *(end.values() for end in ends)))


def test_fine_tuning_starts_at_the_weights_and_repeats_no_data():
    base = dualicl.train(WORLD, **NET)
    recipe = Training(**{key: NET[key] for key in ("steps", "context", "batch_size")})
    fresh, tuned = (Trainer(WORLD, recipe, (0, 0), CPU, init) for init in (None, base.path))
    stored = base.network.state_dict()
    assert all(torch.equal(stored[name], t) for name, t in tuned.network.state_dict().items())
    again = Trainer(
        WORLD, recipe, (0, 0), CPU, (second := dualicl.train(WORLD, init=base, steps=2)).path
    )
    assert second.training["generation"] == 1
    assert len({each.batches.of_step(0)[1][0, 0].item() for each in (fresh, tuned, again)}) == 3


def test_a_fine_tuning_follows_its_origin_seed_by_seed_and_from_a_file():
    base = NET | {"seeds": 2, "width": 16, "world": {"weights": [0.9, 0.1]}}
    predictors = {"a": {"kind": "transformer", "init": "base", "steps": 3}, "base": base}
    write_study(EXPERIMENT | {"predictors": predictors})
    run_study()
    for job in trainings():
        origin = job.inputs.get("init")
        assert job.params.world.weights == ((0.5, 0.5) if origin else (0.9, 0.1))
        assert (origin or job).params.model_seed == job.params.model_seed
        assert job.params.recipe.width == 16
    (point,) = prepare().pipeline.study.experiments["mine"].points
    assert [point.true_prior_of(name).weights[0] for name in point.predictors] == [0.9, 0.5]
    base["lr"] = 0.01
    write_study(EXPERIMENT | {"predictors": predictors})
    assert pending()["train"] == 4

    from_origin = dualicl.load_model("results/mine", ": a, seed 0").network.state_dict()
    dualicl.load_model("results/mine", "base, seed 0").save("base.safetensors")
    other = dualicl.load_model("results/mine", "base, seed 1")
    write_study(EXPERIMENT | {"predictors": {"a": predictors["a"] | {"init": "base.safetensors"}}})
    run_study()
    from_file = dualicl.load_model("results/mine").network.state_dict()
    assert all(map(torch.equal, from_origin.values(), from_file.values()))
    Path("base.safetensors").unlink()
    other.save("base.safetensors")
    assert pending()["train"] == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"init": "net"}, "net.init: leads back to itself"),
        ({"init": "bayes"}, "which has no weights"),
        ({"init": "bsae"}, "names no predictor of this experiment"),
        ({"init": "study.yaml"}, "not a whole safetensors file"),
        ({"init": "base", "width": 64}, "width: the model under init has 32, and this one 64"),
        ({"init": "base", "recipe": "gpt2"}, "recipe: the model under init has fast"),
        ({"init": "base", "seeds": 3}, "'base' has no seed 2"),
        (
            {"world": {"mu": [[1, 0], [0, 1]], "w": [[1, 0], [0, 1]]}},
            "world: has inputs of dimension 2",
        ),
        ({"snapshots": [25]}, "25 is past the last step"),
        ({"snapshots": [0]}, "greater than 0"),
        ({"snapshots": "epoch"}, "did you mean 'epochs'"),
        ({"dataset_size": 10**9}, "past the limit"),
    ],
)
def test_what_cannot_work_is_refused_in_planning(keys, message, tmp_path):
    predictors = {"bayes": "bayes", "base": NET | {"seeds": 2}, "net": NET | keys}
    with pytest.raises(ValueError, match=message):
        planned(tmp_path, {"experiments": {"mine": EXPERIMENT | {"predictors": predictors}}})
