import io
import zipfile

import numpy as np
import pytest
import torch
from examples import planned, prompts_for
from PIL import Image

from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.errors import MissingData, StudyError
from dualicl.core.loader import load
from dualicl.core.prediction import Categorical
from dualicl.evaluation.scoring import score
from dualicl.store import prompt_store
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.gaussian_classes import GaussianClasses

NET = {"recipe": "paper", "encoder": "linear", "positions": "sinusoidal", "loss_on": "query"}
NET |= {"layers": 2, "width": 32, "heads": 2, "context": 9}


def gaussian(**keys):
    return GaussianClasses(**{"d": 8, "classes": 40, "variation": 0} | keys)


def same_item(x):
    return (x[:, :, None] == x[:, None]).all(axis=-1)


def test_a_bursty_sequence_has_its_query_and_one_other_class_three_times_anywhere():
    classes = gaussian(classes=100_000, burstiness=0.7).sample_classes(Draws(0), 5000, 9)
    context, matches = classes[:, :-1], classes[:, :-1] == classes[:, -1:]
    bursty = matches.sum(axis=1) == 3
    assert bursty.mean() == pytest.approx(0.7, abs=0.025) and matches[~bursty].mean() < 1e-3
    repeats = np.sort((context[:, :, None] == context[:, None]).sum(axis=2), axis=1)
    assert (repeats[bursty] == [1, 1, 3, 3, 3, 3, 3, 3]).all(axis=1).mean() > 0.995
    np.testing.assert_allclose(matches[bursty].mean(axis=0), 3 / 8, atol=0.035)


def test_the_query_follows_zipfs_law_and_its_rival_the_law_of_the_rest():
    classes = gaussian(classes=4, zipf=1.5, burstiness=1).sample_classes(Draws(0), 100_000, 3)
    query, rival = classes[:, 2], classes[:, :2].sum(axis=1) - classes[:, 2]
    law = np.arange(1, 5) ** -1.5 / (np.arange(1, 5) ** -1.5).sum()
    expected = np.outer(law / (1 - law), law) * (1 - np.eye(4))
    found = np.bincount(4 * query + rival, minlength=16).reshape(4, 4) / 100_000
    assert (np.abs(found - expected) <= 4.5 * np.sqrt(expected / 100_000)).all()


def test_a_dynamic_label_holds_within_a_sequence_and_varies_between_them():
    x, y, _ = gaussian(labels_per_class=3).sample(Draws(0), 2000, 9)
    assert np.array_equal(same_item(x), y[:, :, None] == y[:, None])
    assert len(set(y[(x == x[0, 0]).all(axis=-1)])) == 3 and len(np.unique(y)) == 120


def test_variation_trades_spread_between_classes_for_spread_within():
    pairs = gaussian(classes=5000, variation=2).items(Draws(0), np.tile(np.arange(5000), (2, 1)))
    np.testing.assert_allclose(np.cov(pairs.reshape(2, -1)), [[1, 0.2], [0.2, 1]], atol=0.03)


def test_each_test_can_be_passed_in_one_way_only():
    world = gaussian(labels_per_class=2)
    means = world.items(Draws(0), np.arange(40))

    def nearest(query, items):
        return np.square(items - query[:, None]).sum(axis=-1).argmin(axis=1)

    def from_context(x, y):
        return y[np.arange(len(y)), nearest(x[:, 8], x[:, :8])]

    def from_memory(x, y):
        return 2 * nearest(x[:, 8], means)

    def accuracy(kind, answer):
        prompts = prompts_for(world, kind=kind, count=2000)
        metric = load("metrics", "accuracy", Context(world=world, prompts=prompts))

        def predict(block):
            logits = np.eye(80)[answer(block.x, block.y)].T
            logits[5] += 2 * (kind == "in_context")  # not one of that test's two choices
            yield Categorical(logits)

        return score(prompts.blocks(0, "sequences"), predict, [metric], {})["accuracy", 8].value

    assert accuracy("in_context", from_context) == accuracy("in_weights", from_memory) == 1
    assert accuracy("in_context", from_memory) == pytest.approx(0.5, abs=0.04)
    assert accuracy("in_weights", from_context) == 0
    x, y, _ = prompts_for(world, kind="in_context").sample(Draws(0), 200, 9)
    assert (y[:, :8].sum(axis=1) == 4).all() and not np.isin(x, means).any()
    assert prompts_for(gaussian(zipf=1), kind="in_weights").sample(Draws(0), 99, 9).y.max() == 9


@pytest.fixture
def data(tmp_path):
    """Two zips that share an alphabet: six characters, each of two 16 × 16 drawings."""
    (tmp_path / "omniglot").mkdir()
    for name, alphabets in (("one", (0, 1)), ("two", (1, 2))):
        with zipfile.ZipFile(tmp_path / "omniglot" / f"images_{name}.zip", "w") as archive:
            for place in np.ndindex(2, 2, 2):
                alphabet, character, drawing = alphabets[place[0]], *place[1:]
                paper = np.random.default_rng([alphabet, character, drawing]).random((16, 16)) > 0.2
                Image.fromarray(paper).save(file := io.BytesIO(), "png")
                path = f"{name}/alphabet{alphabet}/character{character}/{drawing}.png"
                archive.writestr(path, file.getvalue())
    return tmp_path


def omniglot(data, **keys):
    given = {"kind": "omniglot", "classes": 4, "held_out": 2, "drawings": 1, "side": 16}
    return load("worlds", given | keys, Context(data=data))


def test_characters_in_two_zips_count_once_and_ink_is_one(data):
    images = omniglot(data).items(Draws(0), np.arange(6))
    drawn = [np.random.default_rng([*c, 0]).random(256) <= 0.2 for c in np.ndindex(3, 2)]
    assert sorted(images.tolist()) == sorted(np.array(drawn, float).tolist())
    assert (
        len(np.unique(omniglot(data, drawings=2).items(Draws(0), np.zeros(30, int)), axis=0)) == 2
    )
    noisy = omniglot(data, noise=0.3).items(Draws(0), np.arange(6))
    assert (noisy - images).std() == pytest.approx(0.3, rel=0.1)
    with pytest.raises(MissingData, match=r"take 7 Omniglot characters, but .* hold 6"):
        omniglot(data, classes=5)


def test_no_flip_or_turn_of_a_held_out_character_is_trained_on(data):
    images = omniglot(data, augment=True, classes=27, held_out=13).items(Draws(0), np.arange(40))
    assert len(np.unique(images, axis=0)) == 40
    squares = images.reshape(40, 16, 16)
    poses = [np.rot90(s, n, (1, 2)) for s in (squares, squares[..., ::-1]) for n in range(4)]
    family = [min(pose[i].tobytes() for pose in poses) for i in range(40)]
    assert len(set(family[:27])) == 4 and not set(family[:27]) & set(family[27:])


def test_missing_and_damaged_files_are_named(data):
    with pytest.raises(MissingData, match=r"put images_background\.zip"):
        omniglot(data / "elsewhere")
    with pytest.raises(ValueError, match="a character has only 2"):
        omniglot(data, drawings=3)
    (data / "omniglot" / "images_two.zip").write_text("not a zip")
    with pytest.raises(ValueError, match=r"cannot read .*images_two\.zip"):
        omniglot(data)


def test_stored_images_reach_a_resnet_that_sees_neither_the_answer_nor_other_prompts(data):
    world = omniglot(data)
    prompts = prompts_for(world, kind="in_context", count=3)
    prompt_store.write_sequences(data, prompts.samples(0), prompts.k)
    (block,) = prompt_store.read_blocks(data)
    assert np.array_equal(block.prompts.x, next(prompts.samples(0))[1].x)
    recipe = Training(**NET | {"encoder": "resnet"}, steps=1, batch_size=2)
    network = Trainer(world, recipe, (0, 0), torch.device("cpu")).network
    x, y = torch.tensor(block.prompts.x).float(), torch.tensor(block.prompts.y)
    answers = network(x, y)
    torch.testing.assert_close(network(x[1:2], y[1:2]), answers[1:2])
    changed = network(x + (torch.arange(9) > 4)[:, None], y + (torch.arange(9) >= 4))
    assert torch.equal(changed[:, :5], answers[:, :5])
    assert not torch.equal(changed[:, 5], answers[:, 5])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompts": {"kind": "in_context", "k": 5}}, "equally often"),
        ({"prompts": {"kind": "in_context", "k": [4, 8]}}, "give one value"),
        ({"prompts": {"kind": "in_weights", "commonest": 8}}, "needs 9 different classes"),
        ({"world": {"kind": "linear_functions", "d": 2}}, "gaussian_classes or omniglot"),
        ({"predictors": {"n": {"kind": "transformer", "encoder": "linear"}}}, "recipe: paper"),
        ({"predictors": {"n": {"kind": "transformer", **NET, "encoder": "resnet"}}}, "no square"),
    ],
)
def test_mistakes_are_refused_at_planning(tmp_path, change, message):
    experiment = {
        "world": {"kind": "gaussian_classes", "d": 8, "classes": 40},
        "prompts": "in_context",
        "predictors": {"n": {"kind": "transformer", **NET}},
    }
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, {"experiments": {"mine": experiment | change}})
