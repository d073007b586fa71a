"""Choosing and sharing devices, and predicting on them."""

import gc
from functools import partial

import numpy as np
import pytest
import torch
from examples import tetrahedron
from fake_gpus import fake_gpus

import dualicl
from dualicl.core.blocks import Sequences
from dualicl.core.errors import JobError
from dualicl.nn import devices
from dualicl.nn.architecture import Architecture
from dualicl.nn.base import Network
from dualicl.nn.gpu_locks import as_job
from dualicl.nn.network import build_network
from dualicl.nn.predicting import NetworkPredictor
from dualicl.nn.weights import save_network
from dualicl.training.recipe import Training

CPU = torch.device("cpu")
V100, T4, RTX_4090, H100, FUTURE = (7, 0), (7, 5), (8, 9), (9, 0), (13, 0)
WORLD = tetrahedron(1 / 16)
PROMPTS = Sequences(tuple(range(6)), *dualicl.sample(WORLD, count=10, length=6)[:2])


def saved(folder, **keys):
    path = folder / "model.safetensors"
    shape = Training(recipe="paper", layers=2, width=64, **keys).architecture(WORLD.signature)
    save_network(path, build_network(shape), {})
    return path


def all_answers(predict):
    means = np.stack([prediction.mean for prediction in predict(PROMPTS)])
    return means, predict.hidden_states(PROMPTS), predict.query_gradient(PROMPTS, 3)


@pytest.fixture
def large_model(monkeypatch, tmp_path):
    """It counts as large, and stays on the CPU wherever it is sent."""
    monkeypatch.setattr(Architecture, "is_large", True)
    monkeypatch.setattr(Network, "to", lambda network, device: network)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    return saved(tmp_path)


@pytest.mark.parametrize("name", ["cuda", "mps"])
def test_an_absent_device_is_named(monkeypatch, capsys, name):
    fake_gpus(monkeypatch)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert devices.resolve_device("auto") == CPU
    assert not capsys.readouterr().out
    with pytest.raises(JobError, match=f"device: {name} was asked for.*use device: auto or cpu"):
        devices.resolve_device(name)


def test_mps_is_used_only_if_it_is_asked_for(monkeypatch, large_model):
    fake_gpus(monkeypatch)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for wanted, found in (("auto", "cpu"), ("mps", "mps")):
        assert devices.resolve_device(wanted).type == found
        assert NetworkPredictor(large_model, wanted, None).device.type == found


@pytest.mark.parametrize(
    ("card", "driver_works", "cause"),
    [(V100, True, "none for the Fake (sm_70)"), (H100, False, "needs driver 580 or later")],
)
def test_an_old_card_or_driver_is_explained(monkeypatch, capsys, card, driver_works, cause):
    fake_gpus(monkeypatch, card, driver_works=driver_works)
    assert devices.resolve_device("auto") == CPU
    assert cause in capsys.readouterr().out
    with pytest.raises(JobError) as error:
        devices.resolve_device("cuda")
    assert cause in str(error.value)


@pytest.mark.parametrize("card", [T4, RTX_4090, H100, FUTURE])
def test_an_old_card_is_passed_over_for_a_newer(monkeypatch, tmp_path, card):
    fake_gpus(monkeypatch, V100, card)
    with as_job("net", tmp_path):
        assert devices.take_device("auto") == torch.device("cuda", 1)
    assert devices.take_device("cuda") == torch.device("cuda", 1)


def test_only_a_job_takes_a_lock(monkeypatch, tmp_path, large_model):
    fake_gpus(monkeypatch, H100, H100)
    for wanted, index in (("auto", 0), ("cuda", 0), ("cuda:1", 1)):
        assert dualicl.load_model(large_model, device=wanted)._predict.device.index == index
    assert NetworkPredictor(large_model, "auto", None).device.type == "cuda"
    assert list(tmp_path.iterdir()) == [large_model]
    assert torch.backends.cudnn.allow_tf32
    with as_job("net", tmp_path / "locks"):
        NetworkPredictor(large_model, "auto", None)
        with as_job("another", tmp_path / "locks"):
            assert devices.take_device("cuda").index == 1
    assert not torch.backends.cudnn.allow_tf32


def test_a_model_still_loads_without_the_gpu_that_it_asks_for(monkeypatch, tmp_path):
    fake_gpus(monkeypatch)
    with pytest.warns(UserWarning, match="using the CPU"):
        model = dualicl.load_model(saved(tmp_path), device="cuda")
    assert model(PROMPTS.x, PROMPTS.y).shape == (10, 6)


def test_predictions_use_neither_tf32_nor_the_callers_autocast(request, tmp_path):
    switches = (torch.backends.cudnn.conv, torch.backends.cudnn.rnn, torch.backends.cuda.matmul)
    for switch in switches:
        request.addfinalizer(partial(setattr, switch, "fp32_precision", switch.fp32_precision))
        switch.fp32_precision = "tf32"
    predict, seen = NetworkPredictor(saved(tmp_path), "cpu", None), set()
    predict.network.read_in.register_forward_hook(
        lambda _, __, out: seen.update([out.dtype, *(s.fp32_precision for s in switches)])
    )
    with torch.autocast("cpu"):
        all_answers(predict)
    assert seen == {"ieee", torch.float32}
    assert {s.fp32_precision for s in switches} == {"tf32"} and torch.backends.cudnn.enabled


def test_predictions_go_on_in_smaller_batches_when_memory_runs_out(monkeypatch, tmp_path):
    monkeypatch.setattr(gc, "collect", lambda: 0)

    def too_many(_, given):
        if len(given[0]) > 3:
            raise torch.OutOfMemoryError

    path = saved(tmp_path)
    predict = NetworkPredictor(path, "cpu", 10)
    predict.network.read_out.register_forward_pre_hook(too_many)
    predict.hidden_states(PROMPTS)
    assert predict.batch_size == 3
    predict.batch_size = 10
    np.testing.assert_equal(all_answers(predict), all_answers(NetworkPredictor(path, "cpu", 3)))
