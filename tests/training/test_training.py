import numpy as np
import pytest
import torch
from examples import planned, prompts_for, random_world, study, tetrahedron
from safetensors.torch import load_file

from dualicl import posterior
from dualicl.core.errors import JobError
from dualicl.core.loader import load
from dualicl.core.stopwatch import Stopwatch
from dualicl.evaluation.scoring import score
from dualicl.inference.shared.isotropic_posterior import Engine
from dualicl.nn.predicting import NetworkPredictor, load_network
from dualicl.store import tables
from dualicl.training.batches import Batches
from dualicl.training.layout import RESUME_STATE, weights_path
from dualicl.training.long_run import train
from dualicl.training.muon import Muon
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer

CPU = torch.device("cpu")
WORLD = random_world(np.random.default_rng(0), 2, 3)
TOKENS = load(
    "worlds",
    {"kind": "discrete_mixture", "classes": 4, "mu": [1, 3], "w": [1, 2]}
    | {"sigma_mu": 0.05, "sigma_x": 0.1, "sigma_y": 0.1},
)
SMALL = {"steps": 12, "batch_size": 16, "layers": 2, "width": 16, "heads": 2, "context": 6}
each_recipe = pytest.mark.parametrize("recipe", ["fast", "fast_v1", "gpt2", "paper"])


def trainer_for(world=WORLD, seeds=(0, 0), **keys):
    return Trainer(world, Training(**(SMALL | keys)), seeds, CPU)


def advanced(trainer, steps=None):
    for _ in range(trainer.recipe.steps - trainer.step if steps is None else steps):
        trainer.advance()
    return trainer


def flat(trainer):
    return torch.cat([p.detach().flatten() for p in trainer.network.parameters()])


@each_recipe
@pytest.mark.parametrize("world", [WORLD, TOKENS], ids=["real", "tokens"])
def test_no_output_sees_its_own_label_or_anything_later(recipe, world):
    trainer = advanced(trainer_for(world, recipe=recipe))
    (x, y, _), (other_x, other_y, _) = (trainer.batches.draw(step, 16) for step in (0, 1))
    original = trainer.network(x, y)
    for k in range(5):
        later_x = torch.cat([x[:, : k + 1], other_x[:, k + 1 :]], dim=1)
        changed = trainer.network(later_x, torch.cat([y[:, :k], other_y[:, k:]], dim=1))
        assert torch.equal(changed[:, : k + 1], original[:, : k + 1])
        only_labels = trainer.network(x, torch.cat([y[:, :k], other_y[:, k:]], dim=1))
        assert not torch.equal(only_labels[:, k + 1], original[:, k + 1])


@pytest.mark.slow
def test_the_published_model_takes_real_steps_on_the_cpu():
    trainer = Trainer(tetrahedron(1 / 16), Training(recipe="paper", batch_size=1), (0, 0), CPU)
    assert round(sum(p.numel() for p in trainer.network.parameters()) / 1e6) == 126
    first_layer = trainer.network.backbone.blocks[0].mlp.up.weight
    before = first_layer.detach().clone()
    advanced(trainer, 2)
    assert trainer.first_bad_step() is None and trainer.losses[:2].min() > 0
    assert 0.5e-5 < (first_layer - before).abs().max() < 2.5e-5  # two Adam steps at 1e-5


@pytest.mark.slow
def test_a_short_training_closes_most_of_the_gap_to_bayes(tmp_path):
    world = tetrahedron(1 / 16)
    recipe = Training(steps=300, batch_size=64, context=12)
    train(Trainer(world, recipe, (0, 0), CPU), tmp_path, {}, "test")
    prompts = prompts_for(world, kind="prior", k={"to": 11}, count=2000)

    def gap(step):
        predict = NetworkPredictor(weights_path(tmp_path, step), "cpu", None)
        found = score(prompts.blocks(0, "sequences"), predict, [], {"bayes": Engine(world).predict})
        return np.mean([estimate.value for estimate in found.values()])

    assert gap(None) < 0.25 * gap(10)
    assert sorted(path.name for path in tmp_path.glob("step-*")) == [
        f"step-{step}.safetensors" for step in (10, 100, 200, 30)
    ]
    assert [row["step"] for row in tables.read(tmp_path, "loss")] == list(range(1, 301))


@each_recipe
def test_a_restored_trainer_continues_bit_for_bit(recipe):
    unbroken = advanced(trainer_for(recipe=recipe))
    resumed = trainer_for(recipe=recipe)
    resumed.restore(advanced(trainer_for(recipe=recipe), 5).state())
    assert torch.equal(flat(advanced(resumed)), flat(unbroken))
    assert torch.equal(resumed.losses, unbroken.losses)


def test_each_seed_and_step_has_its_own_data_and_weights():
    runs = [trainer_for(seeds=seeds) for seeds in ((0, 0), (0, 1), (1, 0))]
    assert len({float(flat(run).sum()) for run in runs}) == 3
    assert len({float(run.batches.draw(step, 2)[0].sum()) for run in runs for step in (0, 1)}) == 6


def test_accumulated_gradients_give_the_same_training():
    whole, split = (advanced(trainer_for(recipe="paper", lr=1e-3, micro_batch=n)) for n in (16, 5))
    torch.testing.assert_close(split.losses, whole.losses, rtol=1e-4, atol=0)


def test_muon_follows_torchs_own():
    torch.manual_seed(0)
    ours, theirs = ([torch.zeros(8, 16, requires_grad=True) for _ in range(2)] for _ in range(2))
    optimizers = Muon(ours, 0.02, 0.1), torch.optim.Muon(theirs, lr=0.02, weight_decay=0.1)
    for _ in range(5):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn(8, 16)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    difference = (torch.cat(ours) - torch.cat(theirs)).norm() / torch.cat(theirs).norm()
    assert difference < 0.05  # torch iterates in bfloat16


def test_targets_change_the_loss_and_never_what_the_model_sees():
    def batch(**keys):
        return Batches(WORLD, Training(**SMALL, **keys), (0, 0), CPU).draw(0, 500)

    x, y, noisy = batch()
    clean, taught = (
        batch(target="clean"),
        batch(target="posterior", teacher="dualicl.inference.linear_mixture"),
    )
    assert torch.equal(noisy, y)
    assert all(torch.equal(other[0], x) and torch.equal(other[1], y) for other in (clean, taught))
    assert float((y - clean[2]).std()) == pytest.approx(WORLD.sigma_y, rel=0.05)
    expected = posterior(WORLD, x[:, :4].numpy(), y[:, :3].numpy()).prediction
    np.testing.assert_allclose(taught[2][:, 3], expected, atol=1e-4)


@pytest.mark.parametrize("target", ["noisy", "clean", "posterior"])
def test_other_targets_are_labelled_and_only_a_teacher_ties_training_to_inference(tmp_path, target):
    jobs = {
        j.stage: j
        for j in planned(tmp_path, study({"predictors.net.target": target})).jobs.values()
    }
    assert ("dualicl.inference.linear_mixture" in jobs["train"].code) == (target == "posterior")
    title = jobs["table"].params.series["net"]["title"]
    assert "fast recipe" in title and (f"{target} targets" in title) == (target != "noisy")


def test_a_nan_loss_stops_the_job_and_keeps_the_last_good_checkpoint(tmp_path):
    trainer = trainer_for(checkpoint_seconds=1e-9)
    draw = trainer.batches.draw
    trainer.batches.draw = lambda step, count: [part / (step != 7) for part in draw(step, count)]
    with pytest.raises(JobError, match=r"NaN or infinite at step 8.*checkpoint is kept"):
        train(trainer, tmp_path, {}, "test")
    kept = load_file(tmp_path / RESUME_STATE)
    assert len(kept["losses"]) == 7 and all(t.isfinite().all() for t in kept.values())
    assert not weights_path(tmp_path).exists()


@pytest.mark.parametrize("damaged", [RESUME_STATE, "step-4.safetensors"])
def test_a_damaged_checkpoint_or_snapshot_restarts_the_training(tmp_path, damaged):
    train(trainer_for(), tmp_path, {}, "test")
    whole = (tmp_path / damaged).read_bytes()
    (tmp_path / damaged).write_bytes(whole[:-50])
    assert train(trainer_for(), tmp_path, {}, "test") == 0
    assert (tmp_path / damaged).read_bytes() == whole


@each_recipe
def test_saved_weights_predict_as_the_network_did(tmp_path, recipe):
    trainer = trainer_for(recipe=recipe)
    train(trainer, tmp_path, {}, "test")
    x, y, _ = trainer.batches.draw(0, 4)
    assert torch.equal(load_network(weights_path(tmp_path))(x, y), trainer.network(x, y))


@each_recipe
def test_bfloat16_runs_the_blocks_but_not_the_head(recipe):
    trainer, types = trainer_for(recipe=recipe, precision="bfloat16"), {}
    for name, layer in (
        ("block", trainer.network.backbone.blocks[0].mlp),
        ("head", trainer.network.read_out),
    ):
        layer.register_forward_hook(lambda _, __, out, name=name: types.update({name: out.dtype}))
    advanced(trainer)
    assert types == {"block": torch.bfloat16, "head": torch.float32}
    reference = advanced(trainer_for(recipe=recipe))
    torch.testing.assert_close(trainer.losses, reference.losses, rtol=0.05, atol=0)


@each_recipe
def test_the_network_compiles_as_one_graph(recipe):
    trainer = advanced(trainer_for(recipe=recipe), 2)
    x, y, _ = trainer.batches.draw(0, 4)
    compiled = torch.compile(trainer.network, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(x, y), trainer.network(x, y))


def test_a_resumed_training_counts_the_time_of_every_stretch(tmp_path):
    stopped, first = trainer_for(checkpoint_seconds=1e-9), Stopwatch()
    first.add({"seconds": 2000, "cpu_seconds": 1000})
    draw = stopped.batches.draw
    stopped.batches.draw = lambda step, count: draw(step, count) if step < 7 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        train(stopped, tmp_path, {}, "test", first)
    for _ in range(2):
        total = Stopwatch()
        assert train(trainer_for(), tmp_path, {}, "test", total) >= 7
        assert 1000 < total.read()["cpu_seconds"] < 2000 < total.read()["seconds"] < 3000
