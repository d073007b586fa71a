from collections import defaultdict
from itertools import product

import numpy as np
import pytest
import torch
from examples import planned, prompts_for

from dualicl import risk_curve
from dualicl.core.blocks import Sequences
from dualicl.core.context import Context
from dualicl.core.draws import Draws
from dualicl.core.errors import JobError, StudyError
from dualicl.core.loader import load
from dualicl.evaluation.scoring import score
from dualicl.inference.hmm_mixture import predictor
from dualicl.store import prompt_store
from dualicl.training.recipe import Training
from dualicl.training.trainer import Trainer
from dualicl.worlds.hmm_mixture import HmmMixture

TINY = {"vocabulary": 4, "entities": 2, "properties": 3, "concepts": 3, "stickiness": 0.6}
WORLD = HmmMixture(**TINY, transition_temperature=0.4, start_temperature=0.5, smoothing=0.07)
TABLES = WORLD.tables()
SMOOTHED = 0.93 * TABLES.transition + 0.07 / 6
#: A uniform entity, with property 1 or 2.
OPENINGS = np.array([[0, 1, 0, 0, 1, 0], [0, 0, 1, 0, 0, 1]]) / 2


def likelihood(start, transition, text):
    """The sum over every path of states that emits `text`."""
    paths = product(*(np.flatnonzero(TABLES.emitted == token).tolist() for token in text))
    states = np.array(list(paths), int).reshape(-1, len(text))
    return start[states[:, 0]] @ transition[states[:, :-1], states[:, 1:]].prod(axis=1)


def law_after(start, transition, text):
    return np.array([likelihood(start, transition, [*text, token]) for token in range(4)])


def assert_frequencies(texts, probability):
    found = defaultdict(int)
    for text in map(tuple, texts.tolist()):
        found[text] += 1
    for text in product(range(4), repeat=texts.shape[1]):
        expected = len(texts) * probability(text)
        assert abs(found[text] - expected) <= 4.5 * expected**0.5


def test_concepts_are_sticky_products_and_keep_their_numbers():
    tables = HmmMixture().tables()
    np.testing.assert_allclose(tables.transition.sum(axis=2), 1)
    by_entity = tables.transition.reshape(5, 10, 10, 10, 10).sum(axis=4)
    np.testing.assert_allclose(by_entity, np.broadcast_to(by_entity[:1, :, :1], by_entity.shape))
    assert (by_entity[0, :, 0].diagonal() > 0.9 - 1e-12).all()
    assert np.array_equal(tables.emitted == 0, np.arange(100) % 10 == 0)
    single = HmmMixture(concepts=1)
    assert np.array_equal(single.tables().transition, tables.transition[:1])
    assert np.array_equal(single.tables((4,)).transition, tables.transition[3:4])


def test_jumps_make_the_smoothed_concepts_the_true_ones():
    world = HmmMixture(**TINY, transition_temperature=0.4, start_temperature=0.5, jumps=0.07)
    np.testing.assert_allclose(world.tables().transition, SMOOTHED)
    assert world.smoothing == 0 and HmmMixture(jumps="0").smoothing == 0.01


def test_documents_have_the_law_of_the_mixture():
    pairs = list(zip(TABLES.start, TABLES.transition, strict=True))
    texts = WORLD.sample(Draws(0), 40_000, 3).y
    assert_frequencies(texts, lambda text: np.mean([likelihood(*pair, text) for pair in pairs]))


def test_a_prompts_examples_share_only_their_concept_and_opening_property():
    prompts = prompts_for(WORLD, kind="hmm_examples", example_length=2, concepts=[1, 3])
    x, y, _ = prompts.sample(Draws(0), 40_000, 2)
    cases = list(product(OPENINGS, TABLES.transition[[0, 2]]))
    assert_frequencies(
        np.dstack([x, y]).reshape(-1, 4),
        lambda t: np.mean([likelihood(*case, t[:2]) * likelihood(*case, t[2:]) for case in cases]),
    )


def test_the_clean_label_is_the_likeliest_token_and_not_a_sample():
    x, y, clean = prompts_for(WORLD, kind="hmm_examples", concepts=[2]).sample(Draws(0), 30, 12)
    for inputs, labels in zip(x, clean, strict=True):
        laws = [[law_after(o, TABLES.transition[1], text) for text in inputs] for o in OPENINGS]
        assert any(np.array_equal(np.argmax(law, axis=1), labels) for law in laws)
    assert (y != clean).any()


@pytest.mark.parametrize("kind", ["hmm_examples", "prior"])
def test_the_forward_algorithm_equals_enumeration(kind):
    x, y, _ = prompts_for(WORLD, kind=kind).sample(Draws(1), 4, 3)
    ending = [0] * (kind == "hmm_examples")
    for k, found in zip((0, 2), predictor(WORLD, 0)(Sequences((0, 2), x, y)), strict=True):
        for p in range(4):
            examples = [token for i in range(k) for token in (*x[p, i], y[p, i], *ending)]
            pairs = list(zip(TABLES.start, SMOOTHED, strict=True))
            joint = np.array([law_after(*pair, [*examples, *x[p, k]]) for pair in pairs])
            joint /= joint.sum()
            np.testing.assert_allclose(found.mean[:, p], joint.sum(axis=0), rtol=1e-10)
            np.testing.assert_allclose(found.posterior.weights[:, p], joint.sum(axis=1), rtol=1e-10)
            if k:
                logs = np.log([likelihood(*pair, examples) for pair in pairs])
                np.testing.assert_allclose(found.posterior.log_likelihood[:, p], logs, rtol=1e-10)


def test_the_metric_weight_is_the_mean_posterior_of_each_concept():
    written = {"kind": "hmm_examples", "k": [1], "count": 6, "concepts": [2]}
    ((_, (x, y, _)),) = load("prompts", written, Context(world=WORLD)).samples(0)
    texts = [[*x[p, 0], y[p, 0], 0, *x[p, 1]] for p in range(6)]
    pairs = list(zip(TABLES.start, SMOOTHED, strict=True))
    joint = np.array([[likelihood(*pair, text) for pair in pairs] for text in texts])
    expected = (joint / joint.sum(axis=1, keepdims=True)).mean(axis=0)
    found = [risk_curve(WORLD, written, metric=f"weight_{m}").value[0] for m in (1, 2, 3)]
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_a_token_that_no_state_emits_is_named_as_the_cause():
    world = HmmMixture(**TINY | {"vocabulary": 50})
    unused = max(set(range(50)) - set(world.tables().emitted))
    with pytest.raises(JobError, match="cannot emit"):
        next(predictor(world, 0)(Sequences((0,), np.full((1, 1, 2), unused), np.zeros((1, 1)))))


def test_the_kl_sum_is_the_divergence_between_whole_examples():
    prompts = prompts_for(WORLD, kind="hmm_examples", concepts=[2], k=[0, 30], count=3000)
    metric = load("metrics", "distinguishability", Context(world=WORLD, prompts=prompts))
    found = score(prompts.blocks(0, "sequences"), predictor(WORLD, 0), [metric], {})
    texts = list(product(range(4), repeat=3))
    p = np.array([likelihood(OPENINGS.mean(axis=0), TABLES.transition[1], t) for t in texts])
    for rival in (1, 3):
        q = np.array([likelihood(TABLES.start[rival - 1], SMOOTHED[rival - 1], t) for t in texts])
        exact = p[p > 0] @ np.log(p[p > 0] / q[p > 0])
        estimate = found[f"kl_sum_{rival}", 0]
        assert abs(estimate.value - exact) < 4 * estimate.stderr < 0.1 * exact
    x, y, _ = next(prompts.samples(0))[1]
    logs = next(predictor(WORLD, 0)(Sequences((30,), x, y))).posterior.log_likelihood
    assert found["log_ratio_3", 30].value == pytest.approx((logs[1] - logs[2]).mean() / 30)


@pytest.mark.parametrize("keys", [{"recipe": "paper"}, {"backbone": "lstm"}], ids=str)
def test_a_language_model_reads_examples_as_text_and_never_sees_ahead(keys):
    recipe = Training(steps=3, batch_size=8, layers=1, width=16, heads=2, context=11, **keys)
    trainer = Trainer(WORLD, recipe, (0, 0), torch.device("cpu"))
    for _ in range(3):
        trainer.advance()
    x, y, _ = map(torch.tensor, prompts_for(WORLD, kind="hmm_examples").sample(Draws(0), 5, 3))
    text = torch.dstack([x, y, 0 * y]).flatten(1)[:, :11]
    no_inputs = text[..., None][..., :0]
    on_text = trainer.network(no_inputs, text)
    torch.testing.assert_close(trainer.network(x, y), on_text[:, [2, 6, 10]])
    changed = trainer.network(no_inputs, (text + (torch.arange(11) >= 6)) % 4)
    assert torch.equal(changed[:, :7], on_text[:, :7])
    assert not torch.equal(changed[:, 7], on_text[:, 7])


@pytest.mark.parametrize("kind", ["hmm_examples", "prior"])
def test_examples_and_documents_survive_the_store(tmp_path, kind):
    prompts = prompts_for(WORLD, kind=kind, k=[0, 3], count=5)
    prompt_store.write_sequences(tmp_path, prompts.samples(0), prompts.k)
    (stored,), (drawn,) = prompt_store.read_blocks(tmp_path), prompts.blocks(0, "sequences")
    assert np.array_equal(stored.prompts.x, drawn.prompts.x)
    assert np.array_equal(stored.clean, drawn.clean) and stored.prompts.x.dtype.kind == "i"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictors": {"net": {"kind": "transformer", "context": 34}}}, "takes 35 tokens"),
        ({"metrics": "distinguishability"}, "of one concept"),
        ({"world": {"kind": "linear_functions", "d": 2}}, "need a world of kind hmm_mixture"),
        ({"world": {"kind": "hmm_mixture", "smoothing": 0}}, "smoothing"),
    ],
)
def test_mistakes_are_refused_at_planning(tmp_path, change, message):
    experiment = {"world": "hmm_mixture", "prompts": {"kind": "hmm_examples", "k": [8]}}
    with pytest.raises(StudyError, match=message):
        planned(tmp_path, {"experiments": {"mine": experiment | change}})
