"""A user's own network, and their own layer in our blocks."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from examples import EXPERIMENT
from in_process import curve, pending, prepare, run_study, write_study
from safetensors.torch import load_file

import dualicl
from dualicl.core.errors import Interrupted, JobError, StudyError
from dualicl.pipeline import execution
from dualicl.plan.costs import request
from dualicl.training.trainer import Trainer

SOURCE = """
from pathlib import Path
import numpy as np
import torch
from torch import nn
from parts import before

class Net(nn.Module):
    def __init__(self, d, hidden=8):
        super().__init__()
        self.read, self.write = nn.Linear(2 * d, hidden), nn.Linear(hidden, d)
        self.tied, self.unused = self.read, nn.Linear(3, 3)
        self.dropout = nn.Dropout(0.2)
        self.unregistered = torch.randn(hidden) + np.random.rand()
        self.register_buffer("passing", torch.ones(hidden), persistent=False)

    def features(self, x, y):
        return torch.cat([x, before(x * y[..., None])], dim=-1)

    def forward(self, x, y):
        hidden = self.dropout(self.tied(self.features(x, y)) + self.unregistered * self.passing)
        answer = (self.write(hidden.tanh()) * x).sum(dim=-1)
        y.zero_()
        return answer

class Mixer(nn.Module):
    def __init__(self, width, gain=1):
        super().__init__()
        self.map, self.gain = nn.Linear(width, width), gain
        nn.init.zeros_(self.map.weight)

    def forward(self, states):
        return self.gain * self.map(before(states) + states)

class OwnLabel(Net):
    def features(self, x, y):
        return torch.cat([x, x * y[..., None].detach()], dim=-1)

class Hidden(OwnLabel):
    def __init__(self, d):
        super().__init__(d)
        nn.init.zeros_(self.write.weight)

class Later(Net):
    def features(self, x, y):
        return super().features(x, y) + nn.functional.pad(y, (-1, 1))[..., None]

class Normalised(Net):
    def __init__(self, d):
        super().__init__(d)
        self.norm = nn.BatchNorm1d(2 * d)

    def features(self, x, y):
        return self.norm(super().features(x, y).mT).mT

class Unmasked(Mixer):
    def forward(self, states):
        return self.map(states.mean(dim=1, keepdim=True)).expand_as(states)

class Fourier(Mixer):
    def forward(self, states):
        n = 2 * states.shape[1]
        kernel = torch.fft.rfft(0.5 ** torch.arange(n // 2), n)[:, None]
        return self.map(torch.fft.irfft(torch.fft.rfft(states, n, 1) * kernel, n, 1)[:, : n // 2])

class Column(Net):
    def forward(self, x, y):
        return super().forward(x, y)[..., None]

class Divides(Net):
    def forward(self, x, y):
        return super().forward(x, y) / torch.arange(y.shape[1])

class Pooled(Mixer):
    def forward(self, states):
        return self.map(states[:, :1])

class Pair(Mixer):
    def forward(self, states):
        return states, None

class Empty(nn.Module):
    def __init__(self, d):
        super().__init__()

class Counts(nn.Module):
    def __init__(self, d, normalise=True):
        super().__init__()
        self.map, self.normalise = nn.LazyLinear(4), normalise

    def forward(self, x, y):
        logits = self.map(before(nn.functional.one_hot(y, 4).float()))
        return logits.softmax(dim=-1) if self.normalise else logits

class PastEight(Net):
    def forward(self, x, y):
        return 1 * y + super().forward(x, y) if y.shape[1] > 8 else super().forward(x, y)

class Sometimes(Net):
    def forward(self, x, y):
        return y * (self.training and np.random.rand() < 0.3) + super().forward(x, y)

class Counting(Net):
    calls = 0

    def forward(self, x, y):
        self.calls += self.training
        return self.calls * super().forward(x, y)

class Extra(Net):
    def get_extra_state(self):
        return {}

class Awkward(nn.Module):
    # Of a fixed length, with a variance, a late mask, complex weights, a file and autograd.
    def __init__(self, d, variance):
        super().__init__()
        self.variance = nn.Parameter(torch.tensor([variance] * 20) / 100)
        self.turn = nn.Parameter(torch.ones(6, dtype=torch.cfloat) * 1j)
        self.register_buffer("mask", None)
        self.gain = float(Path(__file__).with_name("gain.txt").read_text())

    def forward(self, x, y):
        torch.distributions.Normal(0, self.variance)
        if self.mask is None:
            self.mask = torch.ones(6, 6).tril(-1)
        with torch.enable_grad():
            w = torch.zeros_like(x, requires_grad=True)
            (slope,) = torch.autograd.grad(((w * x).sum(dim=2) * y).sum(), w)
        return self.gain * self.turn.imag * (self.mask @ slope * x).sum(dim=2) * self.variance[0]

def function(d):
    return d
"""
PARTS = """
import torch

def before(values):
    return torch.nn.functional.pad(values, (0, 0, 1, -1)).cumsum(dim=1) / 4
"""
SMALL = {"steps": 24, "batch_size": 8, "context": 6}
NET = {"kind": "network", "module": "net.py:Net", "arguments": {"hidden": 6}} | SMALL
BLOCK = {"kind": "transformer", "backbone": "net.py:Mixer", "layers": 2, "width": 8} | SMALL
TOKENS = {"kind": "discrete_mixture", "classes": 4, "mu": [1, 3], "w": [1, 2]}
TOKENS |= {"sigma_mu": 0.05, "sigma_x": 0.1, "sigma_y": 0.1}


@pytest.fixture(autouse=True)
def users_files(in_scratch_folder):
    Path("net.py").write_text(SOURCE)
    Path("parts.py").write_text(PARTS)


def studying(net, **keys):
    prompts = {"kind": "prior", "k": [0, 1, 5], "count": 60}
    experiment = {"world": EXPERIMENT["world"], "prompts": prompts, "predictors": {"net": net}}
    write_study(experiment | keys)


def trained():
    run = prepare()
    run.start()
    (training,) = (job for job in run.pipeline.jobs.values() if job.stage == "train")
    try:
        execution.run(training.folder)
    finally:
        run.alive.close()
    return training.folder


def named(name, **keys):
    if name in ("Mixer", "Unmasked", "Fourier", "Pooled", "Pair"):
        return BLOCK | {"backbone": f"net.py:{name}"} | keys
    return NET | {"module": f"net.py:{name}", "arguments": {}} | keys


@pytest.mark.slow
@pytest.mark.parametrize("net", [NET, BLOCK], ids=["network", "mixer"])
def test_a_model_outlives_its_file_and_its_cache_follows_that_file(net):
    studying(net | {"snapshots": "epochs"})
    run_study()
    risks, model = curve("net"), dualicl.load_model("results/mine")
    x, y, _ = dualicl.sample(dualicl.LinearMixture(**EXPERIMENT["world"]), count=5, length=6)
    answers = model(x, y)
    early = dualicl.load_results("results/mine", "snapshots")["step"]
    assert {8, 16} <= set(early.to_pylist())

    Path("parts.py").write_text(PARTS + "# A remark.\n")
    assert not pending()
    Path("parts.py").write_text(PARTS.replace("/ 4", "/ 5"))
    assert pending()["train"] == 1

    shutil.copytree(model.path.parent, "sent")
    for name in ("net.py", "parts.py"):
        Path(name).unlink()
    assert np.array_equal(dualicl.load_model("sent")(x, y), answers)
    studying({"kind": "checkpoint", "path": "sent"})
    run_study()
    assert curve("net") == risks
    shutil.rmtree("sent/code")
    with pytest.raises(StudyError, match="needs its module"):
        prepare()


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_module_with_dropout_resumes_to_the_same_weights(monkeypatch, optimizer):
    studying(NET | {"optimizer": optimizer})
    unbroken, advance = (trained() / "model.safetensors").read_bytes(), Trainer.advance
    shutil.rmtree("store")

    def stop_at_13(trainer):
        advance(trainer)
        if type(trainer) is Trainer and trainer.step == 13:
            os.kill(os.getpid(), 15)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Trainer, "advance", stop_at_13)
        trained()
    torch.manual_seed(5)
    assert (trained() / "model.safetensors").read_bytes() == unbroken


@pytest.mark.slow
def test_a_loaded_model_has_the_tensors_that_its_module_drew_but_did_not_register():
    studying(NET)
    (job,) = (job for job in prepare().pipeline.jobs.values() if job.stage == "train")
    trainer = Trainer(job.params.world, job.params.recipe, (0, 0), torch.device("cpu"))
    loaded = dualicl.load_model(trained()).network
    assert torch.equal(loaded.module.unregistered, trainer.network.module.unregistered)


@pytest.mark.slow
def test_seeds_and_swept_arguments_are_trainings_of_their_own_and_may_take_a_gpu():
    studying(NET | {"seeds": 2}, sweep={"predictors.net.arguments.hidden": [3, 4]})
    trainings = [job for job in prepare().pipeline.jobs.values() if job.stage == "train"]
    assert len(trainings) == 4 and all(request(job).gpu == 1 for job in trainings)
    studying(named("Mixer", arguments={"gain": 0}))
    assert not load_file(trained() / "model.safetensors")[
        "backbone.blocks.1.attention.mixer.module.map.weight"
    ].any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("net", "message"),
    [
        (named("OwnLabel"), r"net.py:OwnLabel peeks: .* y\[:, 0\], the label that it should"),
        (named("Hidden"), "net.py:Hidden peeks"),
        (named("Later"), "peeks: .* later labels"),
        (named("Normalised"), "peeks in training mode"),
        (named("Unmasked"), "net.py:Unmasked peeks: .* Is a mask missing"),
        (named("Unmasked", recipe="fast_v1"), "net.py:Unmasked peeks"),
        (named("Unmasked", recipe="paper", heads=1), "net.py:Unmasked peeks"),
        (named("Sometimes"), "peeks in training mode"),
        (named("Counting"), "make it a buffer"),
        (named("Extra"), "only tensors can be saved"),
        (named("Column"), r"returned shape \(24, 6, 1\); it must be \(24, 6\), \(prompts, n\)"),
        (named("Pooled"), r"returned shape \(24, 1, 8\); it must be \(24, 6, 8\)"),
        (named("Pair"), "must return a tensor of real numbers, not tuple"),
        (named("Divides"), "NaN or an infinite value at k = 0"),
        (named("Empty"), "no parameters to train"),
        (named("function"), "must be a torch.nn.Module, not a int"),
        (named("Net", arguments={"hiden": 3}), r"Net\(d=2, hiden=3\) raised TypeError"),
        (named("Net", arguments={"hidden": -1}), r"raised RuntimeError at .*net.py, line 11"),
    ],
)
def test_a_faulty_module_is_refused_before_any_step(monkeypatch, net, message):
    studying(net)
    monkeypatch.delattr(Trainer, "advance")
    with pytest.raises(JobError, match=message):
        trained()


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_the_rounding_of_a_causal_fourier_convolution_is_no_leak(recipe):
    studying(named("Fourier", recipe=recipe, heads=1, steps=3, context=32))
    assert (trained() / "model.safetensors").exists()


def test_class_labels_take_probabilities():
    studying(named("Counts"), world=TOKENS)
    x, y = np.zeros((2, 6, 1)), np.arange(12).reshape(2, 6) % 4
    assert dualicl.load_model(trained())(x, y).sum(axis=2) == pytest.approx(1)
    studying(named("Counts", arguments={"normalise": False}), world=TOKENS)
    with pytest.raises(JobError, match="must return probabilities"):
        trained()


@pytest.mark.slow
def test_a_module_is_scored_past_its_context_only_if_the_study_says_that_it_may_be():
    studying(NET | {"context": 3})
    with pytest.raises(StudyError, match="set positions: none"):
        prepare()
    studying(NET | {"context": 3, "positions": "none"})
    run_study()
    assert len(curve("net")) == 3
    studying(named("PastEight", positions="none"), prompts={"kind": "prior", "k": [9], "count": 50})
    with pytest.raises(JobError, match="PastEight peeks"):
        run_study()


def test_an_awkward_but_sound_module_trains_and_keeps_the_file_that_it_reads():
    Path("gain.txt").write_text("2")
    net = named("Awkward", arguments={"variance": 1.0}, depends="gain.txt", lr=1e-5)
    prompts = {"kind": "prior", "k": [2], "count": 50}
    studying(net, prompts=prompts, sweep={"predictors.net.arguments.variance": [1.0]})
    run_study()
    x, y = np.ones((1, 2, 2)), np.ones((1, 2))
    for gain in ("2", "200"):
        Path("gain.txt").write_text(gain)
        assert dualicl.load_model("results/mine")(x, y)[0] == pytest.approx([0, 0.04], rel=0.05)


@pytest.mark.parametrize(
    ("net", "message"),
    [
        ({"kind": "network"}, "module: missing"),
        (NET | {"module": "net.py:Nett"}, "did you mean 'Net'"),
        (NET | {"width": 8}, "yours go under 'arguments'"),
        (NET | {"arguments": {"d": 2}}, "passed to your class already"),
        (NET | {"arguments": [6]}, "expected keys and values"),
        (BLOCK | {"backbone": "absent.py:Mixer"}, "absent.py"),
        (BLOCK | {"backbone": "net.py"}, "write it as file.py:name"),
        (BLOCK | {"module": "net.py:Net"}, "needs kind: network"),
    ],
)
def test_a_wrong_key_is_refused_while_planning(net, message):
    studying(net)
    with pytest.raises(StudyError, match=message):
        prepare()
