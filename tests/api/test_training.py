"""`train` and `batches`: a study's own weights and data, in this process."""

import pickle
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch
from in_process import run_study, write_study
from torch.utils.data import DataLoader

import dualicl
from dualicl.training.batches import Batches
from dualicl.training.recipe import Training

WORLD = {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": 1 / 16}
SMALL = {"steps": 12, "context": 6, "batch_size": 8}
NET = """
import torch

class Net(torch.nn.Module):
    def __init__(self, d, hidden=4):
        super().__init__()
        layers = torch.nn.Linear(d, hidden), torch.nn.Dropout(0.2), torch.nn.Linear(hidden, d)
        self.mix = torch.nn.Sequential(*layers)

    def forward(self, x, y):
        terms = x * y[..., None]
        return (self.mix(torch.nn.functional.pad(terms, (0, 0, 1, -1)).cumsum(1)) * x).sum(-1)
"""


@pytest.fixture
def net():
    Path("net.py").write_text(NET, encoding="utf-8")
    exec(NET, names := {})
    return names["Net"]


def weights(model):
    return {name: tensor.tolist() for name, tensor in model.network.state_dict().items()}


@pytest.mark.parametrize(
    "keys", [{}, {"recipe": "gpt2", "seeds": [2], "dataset_size": 20}, {"arguments": {"hidden": 3}}]
)
def test_train_gives_a_studys_weights_bit_for_bit(keys, net):
    own = {"kind": "network", "module": "net.py:Net"} if "arguments" in keys else {}
    first = {"kind": "transformer", **SMALL, **keys, **own}
    second = {"kind": first["kind"], "init": "first", "steps": 4, "batch_size": 8}
    predictors = {"first": first, "second": second}
    write_study(
        {
            "world": WORLD,
            "prompts": {"kind": "prior", "k": 1, "count": 4},
            "predictors": predictors,
        },
        seed=5,
    )
    run_study()
    model = dualicl.train(WORLD, net if own else None, seed=5, **SMALL, **keys)
    assert weights(model) == weights(dualicl.load_model("results/mine", "first"))
    tuned = dualicl.train(
        WORLD, init=model, seed=5, steps=4, batch_size=8, seeds=keys.get("seeds", 1)
    )
    assert weights(tuned) == weights(dualicl.load_model("results/mine", "second")) != weights(model)


def test_train_leaves_the_process_and_the_given_module_alone(net):
    module = net(3)
    before = [p.tolist() for p in module.parameters()], torch.get_rng_state().tolist()
    torch.set_num_threads(2)
    torch.set_flush_denormal(False)  # a job in this process may have set it
    try:
        with torch.no_grad():
            model = dualicl.train(WORLD, module, lr=1e-6, **SMALL)
        assert torch.get_num_threads() == 2 and sys.float_info.min / 2 > 0
    finally:
        torch.set_num_threads(1)
    assert before == ([p.tolist() for p in module.parameters()], torch.get_rng_state().tolist())
    assert 0 < (model.network.module.mix[0].weight - module.mix[0].weight).abs().max() < 1e-4
    assert not Path("store").exists()


def test_a_trained_model_can_be_saved_and_opened(net):
    for network, place, keys in (
        (None, "a.safetensors", {}),
        ("net.py:Net", "b", {}),
        (net, "c.safetensors", {"network": net}),
    ):
        (model := dualicl.train(WORLD, network, **SMALL)).save(place)
        assert weights(dualicl.load_model(place, **keys)) == weights(model)
        with pytest.raises(ValueError, match="exists already"):
            model.save(place)
    with pytest.raises(ValueError, match="give its class"):
        dualicl.load_model("c.safetensors")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stepz": 3}, "did you mean 'steps'"),
        ({"seeds": 3}, "one model"),
        ({"snapshots": "all"}, "for a study"),
        ({"kind": "ridge"}, "only a transformer or a network"),
        ({"network": lambda: 3}, r"cannot call <lambda>\(d=...\)"),
        ({"network": 3}, "file.py:name"),
        ({"network": lambda d: 3}, "must be a torch.nn.Module"),
    ],
)
def test_bad_keys_are_named(keys, message):
    with pytest.raises(ValueError, match=message):
        dualicl.train(WORLD, **keys)


def firsts(batches, count=4):
    return [y[0, 0].item() for _, y in islice(batches, count)]


def test_batches_are_those_of_a_study_and_each_rank_has_a_seeds(monkeypatch):
    world, recipe = dualicl.LinearMixture(**WORLD), Training(recipe="gpt2", **SMALL)
    for rank in (0, 1):
        monkeypatch.setenv("RANK", str(rank))
        ours = Batches(world, recipe, (7, rank), torch.device("cpu"))
        for step, batch in enumerate(islice(dualicl.batches(WORLD, 8, 6, seed=7), 3)):
            assert all(map(torch.equal, batch, ours.of_step(step)))


def test_no_worker_or_pass_repeats_a_batch_and_a_seed_repeats_all():
    def two_passes_each(seed):
        data = dualicl.batches(WORLD, 2, 3, seed)
        loader = DataLoader(data, batch_size=None, num_workers=2)
        return [value for source in (data, loader, data, loader) for value in firsts(source)]

    seen = two_passes_each(0)
    assert seen == two_passes_each(0)
    assert len({*seen, *firsts(dualicl.batches(WORLD, 2, 3, seed=1))}) == 20


def test_batches_of_a_users_world_can_go_to_a_spawned_worker():
    text = "class W:\n def sample(self, rng, count, length):\n  y = rng.random((count, length))\n"
    Path("w.py").write_text(text + "  return y[..., None], y, y", encoding="utf-8")
    data = dualicl.batches({"kind": "python", "target": "w.py:W"}, 2, 3)
    assert firsts(pickle.loads(pickle.dumps(data))) == firsts(data)


def test_weights_that_were_changed_after_loading_are_saved_and_started_from():
    model = dualicl.train(WORLD, **SMALL)
    with torch.autocast("cpu"):
        assert weights(dualicl.train(WORLD, **SMALL)) == weights(model)
    (changed := next(model.network.parameters())).data += 1
    model.save("changed")
    assert weights(dualicl.load_model("changed")) == weights(model)
    tuned = dualicl.train(WORLD, init=model, steps=1, lr=1e-9)
    assert torch.allclose(next(tuned.network.parameters()), changed)
