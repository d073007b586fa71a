"""Every kind of network trains, resumes and predicts on a CUDA device."""

import json
import shutil
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import torch
from examples import EXPERIMENT, random_world
from in_process import curve, prepare, run_study, write_study
from on_a_gpu import CPU, CUDA, counting_waits, never_queue

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws
from dualicl.core.loader import load
from dualicl.nn.architecture import Architecture, Encoder, OurBackbone, PositionCode, Style
from dualicl.nn.predicting import NetworkPredictor
from dualicl.pipeline import execution
from dualicl.training.batches import DeviceDraws
from dualicl.training.layout import weights_path
from dualicl.training.long_run import train
from dualicl.training.recipe import WHITENING_STEPS, Training
from dualicl.training.trainer import Trainer

pytestmark = pytest.mark.gpu
SMALL = {"steps": 4, "batch_size": 8, "layers": 1, "width": 16, "heads": 2, "context": 5}
WORLDS = {
    "real": random_world(np.random.default_rng(0), 2, 3),
    "tokens": {"kind": "discrete_mixture", "classes": 4, "mu": [1, 3], "w": [1, 2]}
    | {"sigma_mu": 0.05, "sigma_x": 0.1, "sigma_y": 0.1},
    "chain": {"kind": "markov_mixture", "symbols": 3, "alpha": 1},
    "pool": {"kind": "linear_mixture", "pool": {"size": 4, "d": 2}, "sigma_y": 0.5}
    | {"sigma_mu": 0, "sigma_w": 0},
    "text": {"kind": "hmm_mixture", "vocabulary": 6, "entities": 2, "properties": 3, "concepts": 2},
    "images": {"kind": "gaussian_classes", "d": 64, "classes": 64, "labels": 4, "burstiness": 0},
    "functions": {"kind": "linear_functions", "d": 2, "sigma_y": 0.5},
    "trees": {"kind": "decision_trees", "d": 2, "depth": 2},
    "networks": {"kind": "relu_networks", "d": 4, "hidden": 7},
}
STYLES = get_args(Style)
KINDS = [
    *({"recipe": s, "world": w} for s in STYLES for w in ("real", "tokens", "chain")),
    *({"backbone": name} for name in get_args(OurBackbone) if name != "transformer"),
    *({"positions": name} for name in get_args(PositionCode) if name != "learned"),
    *({"recipe": "paper", "encoder": name, "world": "images"} for name in get_args(Encoder)),
    {"head": "distribution", "clip": 1.0, "micro_batch": 5},
]
OWN_NETWORK = """
import torch

class Net(torch.nn.Module):
    def __init__(self, d):
        super().__init__()
        self.memory, self.head = torch.nn.RNN(d + 1, 4, batch_first=True), torch.nn.Linear(4, 1)

    def forward(self, x, y):
        before = torch.nn.functional.pad(y[:, :-1], (1, 0))
        return self.head(self.memory(torch.cat([x, before[..., None]], dim=-1))[0])[..., 0]
"""


def named(keys):
    return "-".join(map(str, keys.values()))


def trainer_for(world="real", **keys):
    return Trainer(load("worlds", WORLDS[world]), Training(**SMALL | keys), (0, 0), CUDA)


def advanced(trainer, steps=None):
    for _ in range(steps or trainer.recipe.steps - trainer.step):
        trainer.advance()
    return trainer


def on_host(trainer):
    return {name: tensor.cpu() for name, tensor in trainer.state().items()}


def ask_for(**nets):
    prompts = {"kind": "prior", "k": [0, 4], "count": 20}
    experiment = {"world": EXPERIMENT["world"], "prompts": prompts, "predictors": nets}
    write_study(experiment, device="cuda")


def records(stage):
    return [json.loads(path.read_text()) for path in Path("store", stage).glob("*/record.json")]


def answers(predict, prompts):
    if predict.network.shape.signature.has_real_labels:
        found = [[p.mean for p in predict(prompts)], predict.query_gradient(prompts, 3)]
    else:
        found = [[p.log_probabilities for p in predict(prompts)]]
    if predict.network.shape.has_blocks:
        found.append(predict.hidden_states(prompts))
    return map(np.array, found)


def test_whitening_does_not_wait():
    trainer = advanced(trainer_for(recipe="gpt2", steps=WHITENING_STEPS + 1), WHITENING_STEPS)
    assert trainer.recipe.whitens_at(trainer.step)
    with counting_waits() as waits:
        trainer.advance()
    assert not waits


@pytest.mark.parametrize("keys", KINDS, ids=named)
def test_a_network_trains_without_waiting_resumes_and_predicts_as_on_a_cpu(tmp_path, keys):
    whole = trainer_for(**keys, checkpoint_seconds=1e-9)
    advance = whole.advance
    whole.advance = lambda: advance() if whole.step < 2 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        train(whole, tmp_path, {}, "test")
    with counting_waits() as waits:
        advance()
        advance()
    assert not waits

    resumed = trainer_for(**keys)
    assert train(resumed, tmp_path, {}, "test") == 2
    if torch.version.cuda:  # a real card may add in any order
        torch.testing.assert_close(resumed.losses, whole.losses, rtol=0.02, atol=0)
    else:
        torch.testing.assert_close(on_host(resumed), on_host(whole), rtol=0, atol=0)

    prompts = Sequences((0, 2, 4), *whole.batches.world.sample(Draws(1), 6, 5)[:2])
    both = (NetworkPredictor(weights_path(tmp_path), device, None) for device in (CUDA, CPU))
    for found, expected in zip(*(answers(predict, prompts) for predict in both), strict=True):
        assert np.abs(found - expected).max() <= 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize("world", WORLDS)
def test_no_worlds_data_make_a_step_wait(world):
    trainer = advanced(trainer_for(world, recipe="paper"), 1)
    with counting_waits() as waits:
        advanced(trainer, 1)
    assert not waits
    with counting_waits() as waits:
        assert trainer.first_bad_step() is None
    assert waits


@pytest.mark.parametrize("name", ["real", "tokens"])
def test_data_drawn_on_the_device_have_the_worlds_distribution(name):
    world, draws = load("worlds", WORLDS[name]), DeviceDraws(CUDA)
    draws.source.manual_seed(0)
    samples = (
        [part.cpu().numpy() for part in world.sample(draws, 50_000, 2)],
        world.sample(Draws(0), 50_000, 2),
    )
    features = []
    for x, y, clean in samples:
        values = np.column_stack([x.reshape(len(x), -1), y, clean]).astype(float)
        features.append(
            np.hstack([values, *(values * values[:, [i]] for i in range(values.shape[1]))])
        )
    error = np.sqrt((features[0].var(axis=0) + features[1].var(axis=0)) / 50_000)
    assert (np.abs(features[0].mean(axis=0) - features[1].mean(axis=0)) < 4.5 * error).all()


@pytest.mark.parametrize("recipe", STYLES)
def test_bfloat16_follows_float32_and_leaves_the_head_alone(recipe):
    half, full = (trainer_for(recipe=recipe, precision=p) for p in ("bfloat16", "float32"))
    types = set()
    half.network.read_out.register_forward_hook(lambda _, __, out: types.add(out.dtype))
    losses = [advanced(trainer).losses.cpu() for trainer in (half, full)]
    assert types == {torch.float32} and not torch.equal(*losses)
    torch.testing.assert_close(*losses, rtol=0.05, atol=0)


@pytest.mark.parametrize(
    "keys", [{}, {"precision": "float32"}, {"backbone": "lstm"}], ids=["auto", "float32", "lstm"]
)
def test_the_record_has_the_precision_that_was_used(monkeypatch, keys):
    backends, seen, backward = torch.backends, set(), torch.Tensor.backward
    switches = (backends.cudnn.conv, backends.cudnn.rnn, backends.cuda.matmul)
    monkeypatch.setattr(backends.cudnn, "allow_tf32", True)  # as torch starts

    def watched_backward(loss):
        seen.update(switch.fp32_precision for switch in switches)
        backward(loss)

    def note_type(layer, _, out):
        if isinstance(layer, torch.nn.Linear) and out.requires_grad:
            seen.add(out.dtype)

    monkeypatch.setattr(torch.Tensor, "backward", watched_backward)
    ask_for(net={"kind": "transformer", **SMALL, **keys})
    with torch.nn.modules.module.register_module_forward_hook(note_type):
        advanced(trainer_for(**keys), 1)  # outside a job too
        run_study()
    (record,) = records("train")
    is_half = not keys and torch.cuda.get_device_capability(0) >= (8, 0)
    assert record["precision"] == ("bfloat16" if is_half else "float32")
    assert (torch.bfloat16 in seen) == is_half and "tf32" not in seen


def test_a_study_trains_and_scores_on_the_device_as_on_a_cpu(monkeypatch):
    never_queue(monkeypatch)
    monkeypatch.setattr(Architecture, "is_large", True)
    Path("net.py").write_text(OWN_NETWORK)
    own = {"kind": "network", "module": "net.py:Net", "steps": 4, "batch_size": 8, "context": 5}
    ask_for(ours={"kind": "transformer", **SMALL}, own=own)
    run_study()
    devices = [record["device"] for record in records("train") + records("evaluate")]
    assert sum(device.startswith("cuda") for device in devices) == 4
    risks = curve("ours") + curve("own")
    for folder in ("store/evaluate", "store/table", "results"):
        shutil.rmtree(folder)
    run_study(device="cpu")
    assert {record["device"] for record in records("evaluate")} == {"cpu"}
    assert curve("ours") + curve("own") == pytest.approx(risks, rel=1e-4)


def test_small_trainings_share_the_device(monkeypatch):
    never_queue(monkeypatch)
    ask_for(net={"kind": "transformer", **SMALL, "steps": 1, "seeds": 4})
    jobs = [job for job in prepare().start() if job.stage == "train"]
    advance = Trainer.advance

    def start_the_next_job_first(trainer):
        if jobs:
            execution.run(jobs.pop().folder)
        advance(trainer)

    monkeypatch.setattr(Trainer, "advance", start_the_next_job_first)
    execution.run(jobs.pop().folder)
    assert [record["device"][:4] for record in records("train")] == ["cuda"] * 4


def test_small_gradients_of_an_lstm_survive():
    trainer = trainer_for(recipe="paper", backbone="lstm", layers=3)
    with torch.no_grad():
        trainer.network.read_out.weight *= 1e-9  # below all that float16 can hold
    trainer.passes.backward(trainer.batches.draw(0, 16))
    assert all(matrix.grad.any() for matrix in trainer.network.hidden_matrices())


@pytest.mark.real_gpu
def test_a_device_that_runs_out_of_memory_goes_on():
    sizes = {"layers": 4, "width": 256, "context": 32, "batch_size": 2048, "micro_batch": 2048}
    trainer = trainer_for(recipe="paper", steps=3, **sizes)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 2**30
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        advanced(trainer)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert trainer.passes.micro_batch < 2048 and trainer.first_bad_step() is None


@pytest.mark.real_gpu
@pytest.mark.slow
@pytest.mark.parametrize("recipe", STYLES)
def test_a_compiled_network_learns(recipe):
    rate = {"lr": 3e-3} if recipe == "paper" else {}
    trainer = trainer_for(recipe=recipe, steps=200, batch_size=128, layers=2, compile=True, **rate)
    assert advanced(trainer).losses[-20:].mean() < 0.8 * trainer.losses[:5].mean()
    assert trainer.passes.compiled is not None
