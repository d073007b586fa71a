from typing import ClassVar

import numpy as np
import pytest
import torch
from examples import planned, random_world, study

from dualicl.core.blocks import Sequences
from dualicl.core.draws import Draws
from dualicl.core.errors import StudyError
from dualicl.core.records import Sample, Signature
from dualicl.nn.predicting import NetworkPredictor
from dualicl.nn.weights import save_network
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.base import World

WORLD = random_world(np.random.default_rng(0), 2, 3)
SMALL = {"steps": 6, "batch_size": 8, "layers": 2, "width": 16, "heads": 2, "context": 6}
LINEAR = {"backbone": "linear_attention", "layers": 1, "heads": 1}
NETWORKS = [
    {"recipe": "paper"},
    {"recipe": "fast"},
    {"recipe": "fast_v1"},
    {"recipe": "paper", "backbone": "lstm"},
    {"recipe": "fast", "backbone": "rnn"},
]


def trainer_for(world=WORLD, **keys):
    return Trainer(world, Training(**(SMALL | keys)), (0, 0), torch.device("cpu"))


def predictor_and_prompts(tmp_path, keys):
    trainer = trainer_for(lr=0.02, **keys)
    for _ in range(6):
        trainer.advance()
    save_network(tmp_path / "model", trainer.network, {})
    x, y, _ = WORLD.sample(Draws(1), 7, 6)
    return NetworkPredictor(tmp_path / "model", "cpu", 3), Sequences(tuple(range(6)), x, y)


@pytest.mark.parametrize("keys", [*NETWORKS, LINEAR], ids=str)
def test_predictions_are_causal_and_the_query_gradient_is_their_slope(tmp_path, keys):
    predict, prompts = predictor_and_prompts(tmp_path, keys)

    def at_3(x=prompts.x, y=prompts.y):
        return next(predict(Sequences((3,), x, y))).mean

    index = np.arange(6)
    assert np.array_equal(at_3(prompts.x + (index > 3)[:, None], prompts.y + (index > 2)), at_3())
    assert not np.array_equal(at_3(y=prompts.y + (index == 2)), at_3())
    nudges = 0.01 * (index == 3)[:, None] * np.eye(WORLD.d)[:, None]
    slopes = np.array([at_3(prompts.x + n) - at_3(prompts.x - n) for n in nudges]) / 0.02
    tolerance = 0.01 * np.abs(slopes).max()
    np.testing.assert_allclose(predict.query_gradient(prompts, 3), slopes, atol=tolerance)


@pytest.mark.parametrize("keys", NETWORKS, ids=str)
def test_each_hidden_state_is_its_layer_applied_to_the_one_before(tmp_path, keys):
    predict, prompts = predictor_and_prompts(tmp_path, keys)
    states = torch.from_numpy(predict.hidden_states(prompts))
    assert states.shape == (3, 7, 12 if keys["recipe"] == "paper" else 6, 16)
    predict.batch_size, blocks, further = 7, predict.network.backbone.blocks, []
    hooks = [
        b.register_forward_pre_hook(lambda _, given: further.append(given[1:])) for b in blocks
    ]
    predict(prompts)
    for layer, (block, hook) in enumerate(zip(blocks, hooks, strict=True)):
        hook.remove()
        with torch.no_grad():
            torch.testing.assert_close(block(states[layer], *further[layer]), states[layer + 1])


def test_the_linear_layer_is_attention_without_softmax():
    trainer = trainer_for(**LINEAR)
    network, (x, y, _) = trainer.network, trainer.batches.draw(0, 1)
    for matrix in network.parameters():
        matrix.data.normal_(generator=torch.Generator().manual_seed(int(1e6 * matrix.abs().max())))
    tokens, query = torch.cat([x[0], y.T], dim=1)[:4], torch.cat([x[0, 4], torch.zeros(1)])
    heard = sum(network.value @ e * (network.key @ e @ (network.query @ query)) for e in tokens)
    expected = -(query + network.output @ heard / 4)[-1]
    torch.testing.assert_close(network(x, y)[0, 4], expected, rtol=1e-4, atol=0)


def test_a_loss_on_the_query_is_the_last_positions_alone():
    trainer = trainer_for(recipe="paper", loss_on="query")
    x, y, _ = trainer.batches.draw(0, 8)
    expected = (trainer.network(x, y) - y)[:, -1].square().mean()
    trainer.advance()
    torch.testing.assert_close(trainer.losses[0], expected)


def test_clipping_bounds_the_gradient_that_the_optimiser_sees():
    trainer, norms = trainer_for(recipe="paper", clip=0.01), []
    trainer.optimizers[0].register_step_pre_hook(
        lambda *_: norms.append(sum(p.grad.square().sum() for p in trainer.network.parameters()))
    )
    trainer.advance()
    assert float(norms[0].sqrt()) == pytest.approx(0.01, rel=1e-3)


@pytest.mark.parametrize(
    ("schedule", "halfway_down"),
    [("constant", 1), ("linear", 0.5), ("cosine", 0.5), ("inverse_sqrt", 3**-0.5)],
)
def test_a_schedule_peaks_at_the_end_of_its_warmup(schedule, halfway_down):
    recipe = Training(steps=10_000, schedule=schedule, warmup=0.2)
    rates = [recipe.rate_at(step - 1) for step in (1000, 2000, 6000)]
    assert rates == pytest.approx([0.5, 1, halfway_down], abs=1e-3)


class Ones(World):
    kind: str = "ones"
    signature: ClassVar[Signature] = Signature(4)

    def sample(self, draws, count, length):
        return self.sample_live(draws, count, length, 4)

    def sample_live(self, draws, count, length, live):
        x = np.ones((count, length, 4)) * (np.arange(4) < live)
        return Sample(x, x.sum(axis=-1), x.sum(axis=-1))


def test_a_curriculum_grows_to_the_full_sizes():
    ramps = {"dimensions": {"start": 2, "every": 2}, "points": {"start": 1, "by": 3, "every": 2}}
    trainer = trainer_for(Ones(), curriculum=ramps)
    labels = [trainer.batches.draw(step, 1)[1][0].tolist() for step in (1, 2, 4, 100)]
    assert labels == [[2], [3] * 4, [4] * 6, [4] * 6]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"curriculum": {"points": {"start": 2, "every": 5}}}, "reaches only 3 of 32 in 10 steps"),
        ({"curriculum": {"dimensions": {"start": 1, "every": 1}}}, "cannot switch dimensions off"),
        ({"warmup": 0.1}, "needs a schedule"),
        ({"schedule": "inverse_sqrt"}, "needs a warmup"),
        ({"backbone": "linear_attention", "layers": 2}, "layers: is always 1"),
    ],
)
def test_bad_options_are_refused_at_planning(tmp_path, keys, message):
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, study({f"predictors.net.{key}": value for key, value in keys.items()}))
