"""Precision, micro-batches and compilation, as far as a CPU can show them."""

import gc
import importlib

import pytest
import torch
from examples import tetrahedron
from fake_gpus import fake_gpus
from in_process import prepare, write_study
from torch import nn
from torch._dynamo.testing import CompileCounter
from workspaces import ROOT

from dualicl.core.errors import JobError
from dualicl.core.spec import plain
from dualicl.nn.network import build_network
from dualicl.pipeline import execution
from dualicl.training.passes import Passes
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
WORLD = tetrahedron(1 / 16)
SMALL = {"steps": 8, "batch_size": 16, "layers": 1, "width": 16, "heads": 2, "context": 6}


def trainer_for(**keys):
    return Trainer(WORLD, Training(**SMALL | keys), (0, 0), CPU)


def finished(trainer):
    while trainer.step < trainer.recipe.steps:
        trainer.advance()
    return trainer


def assert_same(one, other):
    torch.testing.assert_close(one.state(), other.state(), rtol=0, atol=0)


def published(**keys):
    recipe = Training(recipe="paper", **keys)
    with torch.device("meta"):
        return build_network(recipe.architecture(WORLD.signature)), recipe


def compile_with(monkeypatch, backend):
    torch._dynamo.reset()
    real = torch.compile
    monkeypatch.setattr(torch, "compile", lambda *a, **k: real(*a, backend=backend, **k))


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_a_recurrent_layer_anywhere_rules_out_autocast(monkeypatch, kind):
    fake_gpus(monkeypatch, (9, 0))
    monkeypatch.setattr(torch, "compile", lambda network: network)
    network, recipe = published()
    before = Passes(network, recipe, CUDA)
    network.hidden_layers()[3].memory = nn.ModuleList([kind(2, 2)])
    after = Passes(network, recipe, CUDA)
    assert (before.precision, after.precision) == ("bfloat16", "float32")
    assert before.compiled is not None and after.compiled is None


def test_bfloat16_is_refused_for_a_recurrent_network():
    with pytest.raises(ValueError, match="float16"):
        trainer_for(precision="bfloat16", backbone="lstm")
    network, recipe = published(precision="bfloat16")
    network.hidden_layers()[3].memory = nn.GRU(2, 2)
    with pytest.raises(JobError, match="use float32 or auto"):
        Passes(network, recipe, CPU)


@pytest.mark.parametrize(
    ("card", "free_gb", "expected"),
    [((9, 0), 79, 256), ((7, 5), 10, 64), ((8, 6), 7, 64), ((7, 5), 7, 32), ((8, 6), 1, 1)],
)
def test_the_micro_batch_follows_the_free_memory(monkeypatch, card, free_gb, expected):
    fake_gpus(monkeypatch, card, free_gb=free_gb)
    assert Passes(*published(compile=False), CUDA).micro_batch == expected


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")]
)
def test_running_out_of_memory_midway_loses_and_repeats_nothing(monkeypatch, capsys, error):
    monkeypatch.setattr(gc, "collect", lambda: 0)
    trainer, calls = trainer_for(recipe="paper", micro_batch=8), []

    def fail_in_the_second_backward_pass(gradient):
        calls.append(gradient)
        if len(calls) == 2:
            raise error

    trainer.network.read_in.weight.register_hook(fail_in_the_second_backward_pass)
    assert_same(finished(trainer), finished(trainer_for(recipe="paper", micro_batch=4)))
    assert capsys.readouterr().out.count("micro_batch is now 4") == 1


def test_a_model_that_never_fits_stops_its_job_with_a_message(monkeypatch):
    def never_fits(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(gc, "collect", lambda: 0)
    monkeypatch.setattr(torch, "set_flush_denormal", lambda _: True)
    monkeypatch.setattr(Passes, "_forward", never_fits)
    net = {"kind": "transformer", **SMALL}
    world, prompts = plain(WORLD), {"kind": "prior", "k": [0, 5], "count": 10}
    write_study({"world": world, "prompts": prompts, "predictors": {"net": net}}, device="cpu")
    run = prepare()
    run.start()
    (job,) = (job for job in run.pipeline.jobs.values() if job.stage == "train")
    with pytest.raises(JobError, match="does not fit in the free memory"):
        execution.run(job.folder)


def test_a_failed_compilation_gives_a_notice_and_the_same_training(monkeypatch, capsys):
    def no_compiler(graph, inputs):
        raise RuntimeError("Failed to find C compiler")

    compile_with(monkeypatch, no_compiler)
    assert_same(finished(trainer_for(compile=True)), finished(trainer_for()))
    (notice,) = capsys.readouterr().out.splitlines()
    assert "without torch.compile" in notice and "C compiler" in notice


def test_a_fault_of_the_network_is_not_blamed_on_the_compiler(monkeypatch, capsys):
    monkeypatch.setattr(torch, "compile", lambda network: network)
    trainer = trainer_for(compile=True)
    trainer.network.read_out.register_forward_hook(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        trainer.advance()
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    "keys",
    [{}, {"micro_batch": 5, "curriculum": {"points": {"start": 1, "by": 1, "every": 1}}}],
    ids=["batch", "batch, points and remainders"],
)
def test_growing_sizes_compile_at_most_twice(monkeypatch, keys):
    compile_with(monkeypatch, counter := CompileCounter())
    trainer = finished(trainer_for(compile=True, **keys))
    assert trainer.passes.compiled is not None and 1 <= counter.frame_count <= 2
    torch.testing.assert_close(trainer.losses, finished(trainer_for(**keys)).losses)


@pytest.mark.slow
def test_the_gpu_check_prints_a_table_or_one_line(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    main = importlib.import_module("gpu_check").main
    assert main(["--tiny"]) == 0
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert len(rows) == 8 and "times the throughput" in rows[5]
    assert "`gpt2`" in rows[3] and all("times that gap" in row for row in rows[2:4])
    assert "times as fast" in rows[-1]
    fake_gpus(monkeypatch)
    assert main([]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    assert "no CUDA GPU" in line
