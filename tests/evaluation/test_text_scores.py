"""Scores of answers and their error bars, against scikit-learn and simulation."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from dualicl.core.episodes import Answer, Case, Episode, Item, Layout, TextPrediction
from dualicl.core.estimate import mean_over_tasks
from dualicl.core.loader import load
from dualicl.evaluation.text_scoring import Answered, clustered, score_answers
from dualicl.metrics.macro_f1 import macro_f1_parts
from dualicl.metrics.right_probability import gain_parts


@pytest.mark.parametrize("seed", range(8))
def test_macro_f1_and_its_jackknife_error(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(["a", "b", "c"], 15, p=[0.6, 0.3, 0.1])
    given = np.where(rng.random(15) < 0.5, truth, rng.choice(["a", "b", "c", "d", ""], 15))

    def f1(kept):
        labels = np.unique(truth[kept])
        return f1_score(truth[kept], given[kept], labels=labels, average="macro", zero_division=0)

    parts = macro_f1_parts(truth, given)
    assert parts.mean() == pytest.approx(f1(np.arange(15)))
    left_out = [f1(np.arange(15) != row) for row in range(15)]
    assert parts.var(ddof=1) / 15 == pytest.approx(14 * np.var(left_out))


def numbered(seeds, queries, shared):
    """Each sample's query and seed."""
    query = np.arange(seeds * queries)
    return query % queries if shared else query, np.repeat(range(seeds), queries)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("between_seeds", [0.0, 0.7])
def test_errors_match_the_spread_of_repeated_studies(shared, between_seeds):
    rng, (query, seed) = np.random.default_rng(0), numbered(8, 20, shared)
    found = {"plain": [], "paired": [], "tasks": []}
    for _ in range(500):
        common = rng.normal(size=160)[query] + between_seeds * rng.normal(size=8)[seed]
        a, b = (
            clustered(common + 0.3 * rng.normal(size=160), query, seed, "one") for _ in range(2)
        )
        other = clustered(2 * rng.normal(size=160)[query], query, seed, "other")
        found["plain"].append(a), found["paired"].append(a.minus(b))
        found["tasks"].append(mean_over_tasks([a, other]))
    for estimates in found.values():
        stated = np.sqrt(np.mean([estimate.stderr**2 for estimate in estimates]))
        assert 0.9 < stated / np.std([estimate.value for estimate in estimates]) < 1.25
        assert np.mean([abs(e.value) < e.noise.half_width(0.025) for e in estimates]) > 0.92


def test_a_perfect_score_still_has_an_error_bar():
    assert clustered(np.ones(20), *numbered(2, 10, False), "one").stderr > 0.05
    rounding = 1e-17 * np.random.default_rng(0).normal(size=20)
    assert clustered(rounding, *numbered(2, 10, False), "one").stderr > 0.05


def metrics(*kinds):
    return [load("metrics", kind) for kind in kinds]


def answered(task, seed, k, *answers, **references):
    queries = tuple(Item(f"{seed} {n}", "5", retrieved="4") for n in range(len(answers)))
    others = {name: TextPrediction(given) for name, given in references.items()}
    case = Case(Episode(task, seed, Layout(), (), queries), k)
    return Answered(case, TextPrediction(answers), others)


def test_tasks_weigh_alike_and_a_long_prompt_takes_its_cell_out():
    right, plain, garbled = Answer("5"), Answer("4"), Answer(None, "?")
    scores = score_answers(
        [
            answered("a", 0, 1, right, right, right, plain),
            answered("b", 0, 1, plain, garbled),
            answered("a", 0, 2, right, right, right, right),
            answered("b", 0, 2, right, Answer(None, too_long=True)),
        ],
        metrics("accuracy", "retrieval_error_rate", "unparsable", "too_long"),
    )
    values = {key: estimate.value for key, estimate in scores.items()}
    assert values["accuracy", 1] == (0.75 + 0) / 2
    assert values["retrieval_error_rate", 1] == (0.75 + 0.5) / 2
    assert (values["unparsable_on_b", 1], values["too_long_on_b", 2]) == (0.5, 0.5)
    assert values["accuracy_on_a", 2] == 1
    assert values["unparsable_on_a", 2] == 0 < scores["unparsable_on_a", 2].stderr
    assert not {("accuracy", 2), ("accuracy_on_b", 2)} & values.keys()


def test_rec2ftp_counts_only_the_mistakes_that_fine_tuning_mends():
    cases = ["455", "445", "445", "454", "454", "555", "544"]  # zero-shot, in context, tuned
    answers = [Answer(t, rivals={"zero_shot": z, "in_context": c}) for z, c, t in cases]
    found = score_answers([answered("a", 0, 1, *answers)], metrics("rec2ftp"))
    assert found["rec2ftp", 1].value == pytest.approx(1 / 3)
    assert found["rec2ftp_baseline", 1].value == pytest.approx(3 / 5)


def test_a_gap_is_paired_and_needs_every_prompt_of_both_sides_to_fit():
    five, four, garbled, long = Answer("5"), Answer("4"), Answer(None), Answer(None, too_long=True)
    own = (five, four, garbled, garbled)
    scores = score_answers(
        [
            answered("a", 0, 1, *own, b=(four, five, garbled, five), c=own),
            answered("a", 0, 2, *own, b=(*own[:3], long), c=own),
            answered("a", 0, 3, *own[:3], long, b=own, c=own),
        ],
        [],
    )
    values = {key: estimate.value for key, estimate in scores.items()}
    assert values == {("gap_to_b", 1): 0.75, ("gap_to_c", 1): 0, ("gap_to_c", 2): 0}
    assert scores["gap_to_c", 1].stderr > 0.2  # four queries do not show that two models agree


def test_conditions_are_paired_if_they_share_their_queries_in_whatever_words():
    def accuracy(wording, names, order):
        classes = [(n * n // 3) % 2 for n in order]
        queries = tuple(
            Item(f"{wording} {n}", names[c], names) for n, c in zip(order, classes, strict=True)
        )
        answers = [Answer(q.output if n % 3 else "") for n, q in zip(order, queries, strict=True)]
        case = Case(Episode("a", 0, Layout(), (), queries), 1)
        return score_answers([Answered(case, TextPrediction(answers))], metrics("accuracy"))[
            "accuracy", 1
        ]

    plain = accuracy("text", ("no", "yes"), range(400))
    assert plain.minus(accuracy("review", ("foo", "bar"), range(400))).stderr < 0.01
    assert plain.minus(accuracy("text", ("no", "yes"), range(1, 401))).stderr > 0.02


def test_the_gain_is_its_definition_and_its_parts_are_the_jackknifes():
    def gain(chances, truth):
        others = ~np.eye(len(truth), dtype=bool)
        return chances[:, truth].diagonal().mean() - chances[:, truth][others].mean()

    rng = np.random.default_rng(0)
    chances, truth = rng.dirichlet([5, 1, 2], 9), np.array([0, 0, 2, 0, 1, 0, 2, 0, 0])
    without = [gain(np.delete(chances, i, axis=0), np.delete(truth, i)) for i in range(9)]
    assert gain_parts(chances, truth) == pytest.approx(
        9 * gain(chances, truth) - 8 * np.array(without)
    )
    assert gain_parts(np.tile(chances[0], (9, 1)), truth) == pytest.approx(np.zeros(9), abs=1e-15)
    assert gain_parts(chances[1:3], truth[1:3]) == pytest.approx(
        [gain(chances[1:3], truth[1:3])] * 2
    )
    assert np.isnan(gain_parts(chances[:1], truth[:1])).all()
