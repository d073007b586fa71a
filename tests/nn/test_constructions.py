"""Transformers and attention layers with set weights compute the algorithms that they claim to."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.loader import load
from dualicl.core.setup import Setup
from dualicl.nn.learners import gradient_learner, ridge_learner
from dualicl.nn.operations import Operations
from dualicl.nn.set_weights import forward
from dualicl.nn.unnormalised import descending_layer, dual_layer, linear_attention

#: Of the chains of mov, aff, mul and div, on data of order 1.
CHAIN_TOLERANCE = 1e-7
EXACT = {"rel": 0, "abs": 1e-10}
RNG = np.random.default_rng(0)
X, Y = 1.3 * RNG.normal(size=(20, 7, 3)) + 0.2, 1.7 * RNG.normal(size=(20, 7))
START = [0.4, -1.1, 0.7]


def answers(kind, x=X, y=Y, **keys):
    predict = load("predictors", {"kind": kind, **keys}).build(Setup())
    return np.array([p.mean for p in predict(Sequences(tuple(range(x.shape[1])), x, y))]).T


def descended(losses, rate, start=(0, 0, 0)):
    """Every prompt's weights after torch's SGD takes a step on each of the `losses`."""
    w = torch.tensor(np.tile(start, (len(X), 1)), dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.SGD([w], lr=rate)
    for loss in losses:
        optimizer.zero_grad()
        loss(w, (torch.tensor(X) @ w[..., None])[..., 0] - torch.tensor(Y)).sum().backward()
        optimizer.step()
    return w.detach().numpy()


def operated(build):
    """The rows by name, before and after the layers, of three tokens full of random data."""
    shapes = {"a": (2, 3), "b": (3, 2), "c": (2, 2), "d": (2, 2), "e": (1, 1)}
    do = Operations(3, 12, shapes)
    states = do.blank_states(50)
    for rows in do.rows.values():
        states[:, 1:, rows] = 2 * np.random.default_rng(rows.min()).normal(
            size=(50, 3, *rows.shape)
        )
    after = forward(build(do, **do.rows), states)
    return ({name: each[:, :, rows] for name, rows in do.rows.items()} for each in (states, after))


def assert_only_token_2_changed(before, after, name, expected, tolerance):
    before[name][:, 2] = expected
    for each in before:
        assert after[each] == pytest.approx(before[each], rel=tolerance, abs=tolerance)


def test_mov_overwrites_from_an_earlier_token_only():
    before, after = operated(lambda do, a, **_: [do.mov(2, a, source=1)])
    assert_only_token_2_changed(before, after, "a", before["a"][:, 1], 1e-14)
    with pytest.raises(ValueError, match="cannot move from token 3 to token 2"):
        operated(lambda do, a, **_: [do.mov(2, a, source=3)])


def test_aff_may_overwrite_its_operand():
    bias = np.array([[1, 2], [3, 4.5]])
    before, after = operated(lambda do, c, d, **_: [do.aff(2, c, (0.3, c), (-2, d.T), bias=bias)])
    expected = 0.3 * before["c"][:, 2] - 2 * before["d"][:, 2].mT + bias
    assert_only_token_2_changed(before, after, "c", expected, 1e-14)


def test_mul_is_the_matrix_product():
    before, after = operated(lambda do, a, b, c, **_: [do.mul(2, c, a, b)])
    assert_only_token_2_changed(before, after, "c", before["a"][:, 2] @ before["b"][:, 2], 1e-8)


def test_div_divides_by_the_absolute_value_and_leaves_the_next_layer_sound():
    def layers(do, c, d, e, **_):
        return [do.div(2, c, d, e), do.mul(2, c, c, d)]

    before, after = operated(lambda do, **rows: layers(do, **rows)[:1])
    assert (before["e"][:, 2] < 0).any()
    quotient = before["d"][:, 2] / np.abs(before["e"][:, 2])
    assert_only_token_2_changed(before, after, "c", quotient, 1e-12)
    before, after = operated(layers)
    assert_only_token_2_changed(before, after, "c", quotient @ before["d"][:, 2], 1e-6)


def test_the_weights_work_in_torchs_own_attention_layer_norm_and_gelu():
    learner = ridge_learner(3, 2, 0.6)
    states = torch.tensor(learner.embed(X[:, :3], Y[:, :3]))
    for heads, up, down in learner.layers():
        states = states + sum(
            F.scaled_dot_product_attention(
                *(states @ torch.tensor(m).T for m in head[:3]), is_causal=True
            )
            @ torch.tensor(head.output).T
            for head in heads
        )
        normed = F.layer_norm(states, states.shape[-1:])
        states = states + F.gelu(normed @ torch.tensor(up).T) @ torch.tensor(down).T
    found = states[:, 1::2, learner.operations.rows["answer"].item()].numpy()
    assert found == pytest.approx(answers("ridge", penalty=0.6)[:, :3], abs=CHAIN_TOLERANCE)


@pytest.mark.parametrize("penalty", [0, 0.7])
def test_the_chain_and_sgd_descend_the_ridge_loss(penalty):
    losses = [lambda w, e, i=i: e[:, i] ** 2 + penalty * (w**2).sum(1) for i in range(6)]
    expected = np.array([np.vecdot(descended(losses[:k], 0.04), X[:, k]) for k in range(7)]).T
    keys = {"rate": 0.04, "penalty": penalty}
    assert answers("sgd", **keys) == pytest.approx(expected, **EXACT)
    built = answers("constructed_transformer", **keys)
    assert built == pytest.approx(expected, abs=CHAIN_TOLERANCE)
    if not penalty:
        assert answers("dual_form", rate=0.04) == pytest.approx(expected, **EXACT)


@pytest.mark.parametrize(("penalty", "tolerance"), [(0.4, CHAIN_TOLERANCE), (0.01, 1e-3)])
def test_the_chain_with_div_is_ridge_regression(penalty, tolerance):
    built = answers("constructed_transformer", algorithm="ridge", penalty=penalty)
    assert built == pytest.approx(answers("ridge", penalty=penalty), abs=tolerance)


def test_a_step_takes_six_layers():
    assert [len(list(gradient_learner(3, k, 0.1, 0).layers())) for k in (0, 1, 2)] == [1, 7, 13]


@pytest.mark.parametrize("kind", ["gradient_step", "constructed_attention"])
@pytest.mark.parametrize("loss", ["sum", "half_mean"])
@pytest.mark.parametrize("start", [None, START])
def test_one_batch_step(kind, loss, start):
    found = answers(kind, rate=0.3, loss=loss, start=start)
    for k in range(7):
        share = 1 if loss == "sum" else 1 / (2 * max(k, 1))
        w = descended([lambda _, e, k=k, s=share: s * e[:, :k] ** 2], 0.3, start or (0, 0, 0))
        assert found[:, k] == pytest.approx(np.vecdot(w, X[:, k]), **EXACT)


def test_the_descending_layer_twice_is_two_steps():
    tokens = np.dstack([X, Y * (np.arange(7) < 6)])
    layer = descending_layer(np.zeros(3), 0.05)
    w = descended([lambda _, e: e[:, :6] ** 2 / 2] * 2, 0.05)
    assert -layer(layer(tokens))[:, -1, -1] == pytest.approx(np.vecdot(w, X[:, 6]), **EXACT)


def test_the_trainable_layer_can_hold_the_construction():
    from dualicl.core.records import Signature
    from dualicl.nn.architecture import Architecture
    from dualicl.nn.network import build_network

    network = build_network(Architecture("paper", 1, 4, 1, 7, Signature(3), "linear_attention"))
    with torch.no_grad():
        for name, weights in descending_layer(np.zeros(3), 0.75)._asdict().items():
            getattr(network, name).copy_(torch.tensor(weights))
        found = network(torch.tensor(X).float(), torch.tensor(Y).float()).numpy()
    assert found == pytest.approx(answers("gradient_step", rate=0.75), abs=1e-4)


def test_the_dual_form_of_a_hidden_layer_trained_by_backpropagation():
    torch.manual_seed(0)
    below, layer, above = (
        torch.nn.Linear(*n, bias=False).double() for n in [(3, 5), (5, 4), (4, 2)]
    )
    start = layer.weight.detach().numpy().copy()
    optimizer = torch.optim.SGD([p for part in (below, layer, above) for p in part.parameters()])
    inputs, signals = [], []
    for step, (x, y) in enumerate(zip(torch.tensor(X), torch.tensor(Y > 0).long(), strict=True)):
        optimizer.param_groups[0]["lr"] = rate = 0.5 / (1 + step)
        outputs = layer(given := below(x).tanh())
        outputs.retain_grad()
        F.cross_entropy(above(outputs.relu()), y).backward()
        inputs.append(given.detach().numpy())
        signals.append(-rate * outputs.grad.numpy())
        optimizer.step()
        optimizer.zero_grad()
    queries = np.random.default_rng(1).normal(size=(9, 5))
    trained = layer(torch.tensor(queries)).detach().numpy()
    assert np.abs(trained - queries @ start.T).max() > 0.01
    dual = dual_layer(start, np.vstack(inputs), np.vstack(signals), queries)
    assert dual == pytest.approx(trained, **EXACT)


def test_demonstrations_update_the_zero_shot_map_of_linear_attention():
    rng = np.random.default_rng(2)
    values, keys, queries = (rng.normal(size=shape) for shape in [(9, 4), (9, 3), (5, 3)])
    zero_shot = sum(np.outer(v, k) for v, k in zip(values[6:], keys[6:], strict=True))
    updated = dual_layer(zero_shot, keys[:6], values[:6], queries)
    assert linear_attention(values, keys, queries) == pytest.approx(updated, **EXACT)


def test_the_searched_rate_is_the_known_optimum_for_uniform_inputs():
    world = load("worlds", {"kind": "uniform_linear", "d": 3, "half_width": 0.8, "sigma_w": 2})
    x, y, _ = world.sample(Draws(0), 4000, 5)
    variance, kurtosis = 0.8**2 / 3, 1.8
    assert np.abs(x).max() == pytest.approx(0.8, abs=1e-3)
    assert np.mean(y**2) == pytest.approx(3 * 4 * variance, rel=0.05)
    context = Context(world=world)
    step = load("predictors", {"kind": "gradient_step", "search_tasks": 200_000}, context)
    for k in (1, 6):
        best = 1 / (variance * (k + 3 - 2 + kurtosis))
        assert step.step_size(k, 0) == pytest.approx(best, rel=0.015)
