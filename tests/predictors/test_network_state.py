"""Unusual tensors in a user's module, and what it keeps outside them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from examples import EXPERIMENT
from in_process import prepare, write_study

from dualicl.core.errors import JobError
from dualicl.nn.predicting import load_network
from dualicl.nn.weights import load_tensors
from dualicl.pipeline import execution
from dualicl.store import tables
from dualicl.training.trainer import Trainer

SOURCE = """
import itertools, logging
import torch
from torch import nn

SEEN = 0

class Net(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.first, self.last = nn.Linear(d, 5), nn.Linear(5, 1)
        {setup}

    def forward(self, x, y):
        global SEEN
        h = self.first(x)
        {step}
        return self.last(h.tanh())[..., 0]
"""
MASK = "torch.full((5, 5), -torch.inf).triu(1)"
MASKED = "h = (h @ h.mT + self.mask).softmax(-1) @ h"


def trained(setup, step, **keys):
    Path("net.py").write_text(SOURCE.format(setup=setup, step=step))
    net = {"kind": "network", "module": "net.py:Net", "context": 5, "batch_size": 8, "steps": 8}
    prompts = {"kind": "prior", "k": [0, 4], "count": 40}
    keys = {"world": EXPERIMENT["world"], "prompts": prompts, "predictors": {"net": net | keys}}
    write_study(keys, device="cpu")
    run = prepare()
    run.start()
    (training,) = (job for job in run.pipeline.jobs.values() if job.stage == "train")
    try:
        execution.run(training.folder)
    finally:
        run.alive.close()
    return training.folder


def weights(folder):
    return load_tensors(folder / "model.safetensors")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setup", "step"),
    [
        (f"self.register_buffer('mask', {MASK})", MASKED),
        (f"self.mask = nn.Parameter({MASK}, requires_grad=False)", MASKED),
        (f"self.mask = nn.Parameter({MASK})", MASKED),
        ("self.register_buffer('unset', torch.tensor(torch.nan))", ""),
        ("self.mask = None", f"self.mask = {MASK} if self.mask is None else self.mask; {MASKED}"),
        ("self.log = logging.getLogger('net')", "self.log.debug('call'); self.activations = h"),
        (
            "self.register_buffer('new', torch.tensor(True))",
            "if self.new: self.last.weight.data /= h.std().item(); self.new.fill_(False)",
        ),
        ("self.lstm = nn.LSTM(5, 5, batch_first=True)", "h = self.lstm(h)[0]"),
        ("nn.utils.parametrizations.spectral_norm(self.first)", ""),
        ("self.register_buffer('n', torch.tensor(0))", "self.n += 1; h = h * (1 + (self.n > 4))"),
    ],
)
def test_a_sound_module_trains(setup, step):
    losses = [row["loss"] for row in tables.read(trained(setup, step), "loss")]
    assert len(losses) == 8 and np.isfinite(losses).all()


def test_double_complex_weights_come_back_as_they_were():
    setup = "self.z = nn.Parameter(torch.full((5,), 1 + 0.1j, dtype=torch.cdouble))"
    folder = trained(setup, "h = (h * self.z).imag.float()", lr=1e-12)
    moved = load_network(folder / "model.safetensors").module.z.detach() - (1 + 0.1j)
    assert moved.dtype == torch.cdouble and 0 < moved.abs().max() < 1e-10


def pair(first, second, **keys):
    """The weights of two modules that must train alike."""
    one = weights(trained(*first, **keys))
    shutil.rmtree("store")
    return one, weights(trained(*second, **keys))


@pytest.mark.parametrize("keys", [{"clip": 0.1}, {"optimizer": "muon"}], ids=str)
def test_sparse_gradients_train_as_dense_ones(keys):
    table, step = "self.at = nn.Embedding(9, 5, sparse={})", "h = h + self.at(torch.arange(5))"
    torch.testing.assert_close(
        *pair((table.format(True), step), (table.format(False), step), **keys)
    )


@pytest.mark.slow
def test_muon_takes_a_lazy_matrix():
    start = "self.middle.reset_parameters = lambda: nn.init.eye_(self.middle.weight)"
    lazy = f"self.middle = nn.LazyLinear(5, bias=False); {start}"
    sized = f"self.middle = nn.Linear(5, 5, bias=False); {start}; self.middle.reset_parameters()"
    step = "h = self.middle(h)"
    torch.testing.assert_close(*pair((lazy, step), (sized, step), optimizer="muon"))


@pytest.mark.slow
@pytest.mark.parametrize("view", ["torch.randn(5, 5).T", "torch.randn(5, 10)[:, ::2]"])
def test_strides_change_no_weight(view):
    setup, step = "self.turn = nn.Parameter({})", "h = h @ self.turn"
    strided = setup.format(view), step
    unbroken, compact = pair(strided, (setup.format(f"{view}.contiguous()"), step), steps=60)
    torch.testing.assert_close(unbroken, compact, atol=1e-4, rtol=0)
    trained(*strided, steps=44)
    continued = trained(*strided, steps=60)
    assert "steps_reused" in (continued / "record.json").read_text()
    torch.testing.assert_close(weights(continued), unbroken, atol=0, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setup", "step", "message"),
    [
        ("self.n = 0", "self.n += self.training; h = h * (self.n < 900)", "'n' changes"),
        ("", "SEEN += 1; h = h * (SEEN < 900)", "SEEN' changes"),
        ("Net.n = 0", "Net.n += torch.is_grad_enabled()", "'Net.n' changes"),
        ("self.n = itertools.count()", "h = h * (next(self.n) < 900)", "'n' changes"),
        ("self.past = []", "self.past.append(0); h = h * (len(self.past) < 900)", "'past' changes"),
        ("self.register_buffer('n', torch.zeros(()), False)", "self.n += 1", "'n' changes"),
        ("self.heat = 1.0", "self.heat *= 0.99999; h = h * self.heat", "'heat' changes"),
        ("self.n = torch.tensor(10**6)", "self.n -= 1", "'n' changes"),
        (
            "self.new = True",
            "self.last.weight.data /= 1+self.new; self.new = False",
            "first call",
        ),
        ("self.new = True", "self.last.bias.data *= not self.new; self.new = False", "first call"),
        ("self.sd = 0", "self.sd = self.sd or x.std().item(); h = h / self.sd", "first call"),
        ("self.rng = torch.Generator()", "h = h * torch.rand(5, generator=self.rng)", "lack"),
        ("self.register_buffer('links', torch.eye(5).to_sparse())", "", "'links' .* sparse"),
        ("self.spare = nn.LazyLinear(2)", "", "never uses its lazy tensor 'module.spare.weight'"),
    ],
)
def test_what_a_checkpoint_would_lack_is_refused_before_any_step(monkeypatch, setup, step, message):
    monkeypatch.delattr(Trainer, "advance")
    with pytest.raises(JobError, match=message):
        trained(setup, step)


@pytest.mark.slow
def test_a_flag_that_is_set_late_is_refused_on_every_try():
    setup = "self.register_buffer('n', torch.tensor(0)); self.gain = 1"
    step = "self.n += self.training; self.gain = 3 if self.n == 7 else self.gain; h = h * self.gain"
    for _ in range(2):
        with pytest.raises(JobError, match="a checkpoint would lack"):
            trained(setup, step)
