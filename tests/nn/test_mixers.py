"""The mixing layers against their recurrences, and positions past the training context."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from examples import planned, study

from dualicl.core.errors import StudyError
from dualicl.core.records import Signature
from dualicl.nn.architecture import Architecture
from dualicl.nn.mixers.delta_rule import DeltaRule
from dualicl.nn.mixers.state_space import StateSpace
from dualicl.nn.network import build_network
from dualicl.nn.positions import rotated

WIDTH, HEADS, SIZE = 12, 3, 4


def shaken(module):
    torch.manual_seed(0)
    for weights in module.parameters():
        weights.data += 0.4 * torch.randn_like(weights)
    return module


def delta_step(layer, memory, token):
    query, key, value = (f(token).view(HEADS, SIZE) for f in (layer.query, layer.key, layer.value))
    key, rate = key / key.norm(dim=1, keepdim=True), layer.rate(token).sigmoid()
    for head in range(HEADS):
        error = value[head] - memory[head] @ key[head]
        memory[head] = memory[head] + rate[head] * torch.outer(error, key[head])
    return [memory[head] @ query[head] for head in range(HEADS)]


def state_space_step(layer, memory, token):
    read, write, value = (
        f(token).view(HEADS, SIZE) for f in (layer.read, layer.write, layer.value)
    )
    step = F.softplus(layer.step(token))
    for head in range(HEADS):
        kept = (-step[head] * layer.log_rate[head].exp()).exp()
        memory[head] = kept * memory[head] + step[head] * torch.outer(value[head], write[head])
    return [memory[h] @ read[h] + layer.skip[h, 0] * value[h] for h in range(HEADS)]


@pytest.mark.parametrize(
    ("kind", "step"), [(DeltaRule, delta_step), (StateSpace, state_space_step)]
)
def test_a_mixer_and_its_gradient_are_those_of_its_recurrence(kind, step):
    layer = shaken(kind(WIDTH, HEADS))
    states = (2 * torch.randn(2, 40, WIDTH)).requires_grad_()
    rows = []
    for sequence in states:
        memory = [torch.zeros(SIZE, SIZE)] * HEADS
        rows.append(torch.stack([torch.cat(step(layer, memory, token)) for token in sequence]))
    expected, found = layer.output(torch.stack(rows) * F.silu(layer.gate(states))), layer(states)
    slopes = [torch.autograd.grad(each.square().sum(), states)[0] for each in (expected, found)]
    assert (found - expected).norm() < 1e-5 * expected.norm()
    assert (slopes[1] - slopes[0]).norm() < 1e-5 * slopes[0].norm()


def test_fast_attention_weighs_the_earlier_examples_as_described():
    network = shaken(build_network(Architecture("fast", 2, 8, 1, 6, Signature(2))))
    states, examples = torch.randn(1, 6, 8), F.pad(torch.randn(1, 5, 5), (0, 0, 1, 0))
    for block in network.backbone.blocks:
        layer, seen = block.attention, examples[0, 1:4]
        scores = layer.key(seen) @ layer.query(states[0, 3]) / 2
        fading = (-0.5 * layer.slope.flatten() * torch.tensor([2.0, 1, 0])).exp()
        if layer.softmax:
            fading, scores = fading * scores.exp(), 1
        values = layer.value(seen) * (layer.gate(seen) if layer.softmax else 1)
        mean = (fading * scores) @ values / (fading.sum() + layer.empty_logit.exp().flatten())
        torch.testing.assert_close(layer(states, examples)[0, 3], layer.output(mean))


@pytest.mark.parametrize("size", [1, 2, 7, 8])
def test_rotary_products_depend_on_the_lag_alone(size):
    query, key = (torch.randn(size).expand(50, size) for _ in range(2))
    products = rotated(query) @ rotated(key).T
    torch.testing.assert_close(products[:30, :30], products[20:, 20:], atol=1e-4, rtol=0)
    torch.testing.assert_close(products[9, 9], query[0] @ key[0])
    assert (products[9, 9] != products[9, 8]) == (size > 1)


@pytest.mark.parametrize("style", ["fast", "fast_v1", "gpt2", "paper"])
@pytest.mark.parametrize(
    ("backbone", "positions"),
    [
        ("transformer", "rotary"),
        ("transformer", "none"),
        ("transformer", "sinusoidal"),
        ("delta_rule", "none"),
        ("state_space", "none"),
        ("lstm", "learned"),
    ],
)
def test_a_longer_prompt_leaves_the_earlier_answers_as_they_are(style, backbone, positions):
    shape = Architecture(style, 2, 8, 2, 4, Signature(3), backbone, positions=positions)
    network, x, y = shaken(build_network(shape)), torch.randn(5, 30, 3), torch.randn(5, 30)
    long = network(x, y)
    assert shape.takes_any_length and long.isfinite().all()
    for n in (4, 11):
        hidden = torch.cat([y[:, : n - 1], torch.zeros(5, 1)], dim=1)
        torch.testing.assert_close(network(x[:, :n], hidden), long[:, :n], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("positions", ["none", "rotary"])
def test_one_layer_knows_the_order_of_the_examples_only_from_its_positions(positions):
    network = shaken(
        build_network(Architecture("fast", 1, 8, 1, 6, Signature(3), positions=positions))
    )
    x, y, order = torch.randn(5, 6, 3), torch.randn(5, 6), [3, 0, 4, 2, 1, 5]
    last = [network(x[:, o], y[:, o])[:, -1].detach() for o in (order, sorted(order))]
    assert np.allclose(*last, atol=1e-5) == (positions == "none")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"context": 4}, "allows k ≤ 3.*positions that are not learned"),
        ({"backbone": "delta"}, "did you mean 'delta_rule'"),
        ({"backbone": "state_space", "positions": "rotary"}, "rotary acts inside our attention"),
        ({"arguments": {"size": 3}}, "needs a backbone of your own"),
    ],
)
def test_keys_that_do_not_fit_together_are_refused(tmp_path, keys, message):
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, study({"predictors.net": {"kind": "transformer", **keys}}))
