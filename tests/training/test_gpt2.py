"""`recipe: gpt2`: GPT-2's architecture unchanged, and what its start does and does not plant."""

import pytest
import torch

import dualicl
from dualicl.core.context import Context
from dualicl.core.loader import load
from dualicl.nn.weights import save_network
from dualicl.training import passes
from dualicl.training.muon import DAMPING, Muon, orthogonalise
from dualicl.training.recipe import WHITENING_STEPS, Training
from dualicl.training.trainer import Trainer

CPU = torch.device("cpu")
TETRAHEDRON = {"kind": "linear_mixture", "arrangement": "tetrahedron", "delta": 1 / 16}
CLASSES = {"kind": "gaussian_classes", "d": 4, "classes": 64, "labels": 4}


def trainer_for(world=TETRAHEDRON, seed=0, **keys):
    world = load("worlds", world)
    recipe = Training.model_validate({"recipe": "gpt2"} | keys, context=Context(world=world))
    return Trainer(world, recipe, (0, seed), CPU)


def shaken(network):
    """So that biases and gains matter too."""
    noise = torch.Generator().manual_seed(0)
    for weights in network.parameters():
        weights.data += 0.1 * torch.randn(weights.shape, generator=noise)
    return network


@pytest.mark.llm
@pytest.mark.parametrize(
    "keys",
    [{}, {"positions": "sinusoidal"}, {"recipe": "paper", "width": 32, "heads": 4, "layers": 3}],
    ids=str,
)
def test_hugging_faces_gpt2_gives_the_same_answers_from_the_saved_weights(tmp_path, keys):
    trainer = trainer_for(**keys)
    save_network(tmp_path / "model.safetensors", shaken(trainer.network), {})
    model, (x, y, _) = dualicl.load_model(tmp_path / "model.safetensors"), trainer.unseen(5)
    theirs = model.as_gpt2()
    assert theirs.config.activation_function == "gelu_new"
    assert theirs.config.n_inner == theirs.config.n_embd * (4 if "recipe" in keys else 1)
    states = theirs(inputs_embeds=model.network.embed(x, y)).last_hidden_state
    answers = model.network.read(states[:, ::2]).detach().numpy()
    assert answers.std() > 0.1 and answers == pytest.approx(model(x, y), abs=1e-4)


@pytest.mark.parametrize("keys", [{"recipe": "fast"}, {"positions": "rotary"}], ids=str)
def test_no_other_network_passes_for_gpt2(tmp_path, keys):
    save_network(tmp_path / "model.safetensors", trainer_for(**keys).network, {})
    with pytest.raises(ValueError, match="is no GPT-2"):
        dualicl.load_model(tmp_path / "model.safetensors").as_gpt2()


@pytest.mark.parametrize(
    ("world", "keys"), [(TETRAHEDRON, {}), (CLASSES, {"encoder": "linear", "context": 9})]
)
def test_the_training_pass_has_the_outputs_and_gradients_of_the_whole_network(world, keys):
    trainer = trainer_for(world, **keys)
    network, (x, y, _) = shaken(trainer.network), trainer.unseen(4)
    assert network.shape.trains_unfused
    (short,), whole = network.drafts(x, y), network(x, y)
    torch.testing.assert_close(short, whole, rtol=0, atol=1e-4)
    ours, plain = (
        torch.autograd.grad(outputs.square().mean(), list(network.parameters()))
        for outputs in (short, whole)
    )
    torch.testing.assert_close(ours, plain, rtol=1e-3, atol=1e-4)


def attention_within_examples(trainer):
    """For each head of the first block, the share that a y gives to its own x and to itself."""
    network, (x, y, _) = trainer.network, trainer.unseen(32)
    block = network.backbone.blocks[0]
    states = block.attention_norm(network.backbone.positioned(network.embed(x, y)))
    query, key = (
        layer(states).unflatten(-1, (network.shape.heads, -1)).transpose(1, 2)
        for layer in (block.attention.query, block.attention.key)
    )
    token = torch.arange(states.shape[1])
    scores = (query @ key.mT / key.shape[-1] ** 0.5).masked_fill(token > token[:, None], -torch.inf)
    own = (scores.softmax(-1) * (token // 2 == token[:, None] // 2)).sum(-1)
    return own[..., 1::2].mean(dim=(0, 2))


@pytest.mark.parametrize("keys", [{}, {"context": 64}, {"width": 64, "heads": 8}], ids=str)
def test_the_paired_start_keeps_half_of_the_first_heads_within_an_example(keys):
    paired, free = attention_within_examples(trainer_for(**keys)).chunk(2)
    assert paired.min() > 0.7 and free.max() < 0.3
    assert attention_within_examples(trainer_for(start="random", **keys)).max() < 0.3


def test_the_initial_weights_depend_on_the_seed_and_not_on_the_prior():
    other_prior = TETRAHEDRON | {"arrangement": "cube", "delta": 1}
    first, same, reseeded = (
        torch.cat([weights.flatten() for weights in trainer.network.parameters()])
        for trainer in (trainer_for(), trainer_for(other_prior), trainer_for(seed=1))
    )
    assert torch.equal(first, same) and not torch.equal(first, reseeded)


@pytest.mark.parametrize(
    "keys", [{"recipe": "fast"}, {"positions": "none"}, {"backbone": "lstm"}, {"width": 4}], ids=str
)
def test_a_start_that_cannot_be_paired_is_refused(keys):
    cause = "the paired start needs at least 8" if "width" in keys else "paired needs"
    with pytest.raises(ValueError, match=cause):
        trainer_for(start="paired", **keys)
    assert trainer_for(start="random", **keys).recipe.start == "random"


def test_a_legend_says_gpt2_only_of_gpt2():
    names = [trainer_for(positions=code).network.shape.name for code in ("learned", "rotary")]
    assert names == ["GPT-2", "GPT-2's blocks"]


def test_a_whitened_step_is_muons_step_in_coordinates_where_the_inputs_are_uncorrelated():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(6, 6, dtype=torch.float64), torch.randn(200, 6).double()
    inputs = inputs @ torch.randn(6, 6).double() * torch.logspace(-1, 1, 6)
    muon, before = Muon([layer.weight], lr=1, weight_decay=0), layer.weight.detach().clone()
    muon.whiten(layer, inputs)
    layer(inputs).sin().sum().backward()
    muon.step()

    # The symmetric root differs from Cholesky's by a rotation, which orthogonalising ignores.
    moments = inputs.T @ inputs
    values, axes = torch.linalg.eigh(6 * moments / moments.trace())
    root = axes * (values + DAMPING).rsqrt() @ axes.T
    expected = orthogonalise((layer.weight.grad @ root)[None])[0] @ root
    torch.testing.assert_close(before - layer.weight, expected)
    assert not torch.allclose(expected, orthogonalise(layer.weight.grad[None])[0], atol=0.1)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_run_that_resumes_between_two_whitenings_has_the_same_weights(precision):
    keys = {"steps": WHITENING_STEPS + 2, "width": 16, "batch_size": 4, "precision": precision}
    whole, resumed = trainer_for(**keys), trainer_for(**keys)
    for step in range(keys["steps"]):
        if step == 3:
            resumed.restore(whole.state())
        for trainer in (whole, resumed) if step >= 3 else (whole,):
            trainer.advance()
    torch.testing.assert_close(resumed.state(), whole.state(), rtol=0, atol=0)


@pytest.mark.parametrize("has_it", [False, True])
def test_on_a_processor_only_gpt2s_plain_products_take_bfloat16(monkeypatch, has_it):
    monkeypatch.setattr(passes, "has_bfloat16", lambda device: has_it)
    assert trainer_for().passes.bfloat16 == has_it
    for keys in ({"recipe": "fast"}, {"context": 65}, {"backbone": "lstm"}):
        assert not trainer_for(**keys).passes.bfloat16
