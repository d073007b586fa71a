"""What each condition does to the demonstrations, and how they are worded."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from texts import episodes, world, write_datasets

from dualicl.core.episodes import Case, Item, Layout, blinded
from dualicl.llm import prompting
from dualicl.prompts.shared.conditions import with_foreign_inputs
from dualicl.store import episode_store
from dualicl.worlds.shared.text import LAYOUTS, Turn

POEMS = {"kind": "dataset", "name": "poem_sentiment"}


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    write_datasets(tmp_path / "datasets")


def shown(found, part):
    return [getattr(item, part) for episode in found for item in episode.demonstrations]


def test_random_labels_change_nothing_else_and_are_uniform():
    gold, random = (episodes(POEMS, k=120, condition=c) for c in ("gold", "random_labels"))
    assert shown(gold, "input") == shown(random, "input")
    assert [e.queries for e in gold] == [e.queries for e in random]
    pairs = Counter(zip(shown(gold, "output"), shown(random, "output"), strict=True))
    assert len(pairs) == 9
    assert all(abs(count - 600 / 9) < 30 for count in pairs.values())


def test_more_demonstrations_or_queries_extend_the_prompts_already_paid_for():
    for given in (POEMS, "linear_classification"):
        small, large = (episodes(given, k=k, count=n, labels="random") for k, n in ((4, 2), (9, 5)))
        for a, b in zip(small, large, strict=True):
            assert (a.demonstrations, a.queries) == (b.demonstrations[:4], b.queries[:2])


def test_seeds_share_no_query_until_the_split_runs_out():
    assert len({q.input for e in episodes(POEMS, seeds=5, count=6) for q in e.queries}) == 30
    assert [len(set(e.queries)) for e in episodes(POEMS, seeds=2, count=1000)] == [30, 30]


@pytest.mark.parametrize("correct", [0, 0.25, 0.5, 1])
def test_the_share_of_right_labels_and_the_balance_are_exact_at_every_k(correct):
    sizes = {"k": [12, 24], "balanced": True}
    for gold, spoilt in zip(
        episodes(POEMS, **sizes), episodes(POEMS, correct=correct, **sizes), strict=True
    ):
        for k in sizes["k"]:
            pairs = zip(gold.demonstrations[:k], spoilt.demonstrations, strict=False)
            assert sum(a == b for a, b in pairs) == correct * k
            assert set(Counter(i.output for i in gold.demonstrations[:k]).values()) == {k // 3}


def test_abstract_names_are_one_to_one_and_differ_between_seeds():
    maps = []
    for gold, named in zip(episodes(POEMS), episodes(POEMS, names="symbols"), strict=True):
        before, after = (e.demonstrations + e.queries for e in (gold, named))
        maps.append(frozenset((a.output, b.output) for a, b in zip(before, after, strict=True)))
        assert len(maps[-1]) == len({name for _, name in maps[-1]}) == 3
    assert len(set(maps)) > 1
    foo = episodes({"kind": "dataset", "name": "mr"}, condition="unrelated_labels")[0]
    assert {(i.input[:4], i.output) for i in foo.queries} == {("dull", "Foo"), ("fine", "Bar")}


def test_the_ablations_leave_the_queries_alone():
    found = {
        condition: episodes(POEMS, condition=condition)
        for condition in ("gold", "random_words", "foreign_inputs", "no_demonstrations")
    }
    assert len({episode[0].queries for episode in found.values()}) == 1
    assert set(shown(found["random_words"], "output")) <= {"ant", "bee", "cat", "dog", "eel"}
    assert {text.split()[0] for text in shown(found["foreign_inputs"], "input")} == {"plot"}
    assert prompting.preamble(found["no_demonstrations"][0].demonstrations, Layout()) == ""


def test_foreign_inputs_follow_the_weights_on_length():
    items = [Item("a b", "x")] * 4000
    drawn = with_foreign_inputs(items, ["c d", "e " * 9], np.random.default_rng(0))
    share = np.mean([item.input == "c d" for item in drawn])
    assert share == pytest.approx(1 / (1 + np.exp(-49 / 50)), abs=0.025)


def test_addition_is_biased_and_never_shows_its_query():
    for episode in episodes({"kind": "addition", "digits": 1, "operator": "+", "bias": 2}, k=300):
        assert not {q.input for q in episode.queries} & {d.input for d in episode.demonstrations}
        for item in episode.demonstrations + episode.queries:
            total = sum(map(int, item.input.split("+")))
            assert (item.output, item.retrieved) == (str(total + 2), str(total))
        hidden = blinded(Case(episode, 0))
        assert {(q.output, q.retrieved) for q in hidden.episode.queries} == {("", "")}
        assert not hidden.probed


def test_linear_labels_are_the_side_of_the_plane():
    given = {"kind": "linear_classification", "d": 3}
    for episode in episodes(given, k=20, balanced=True):
        normal, level = world(given).plane(Turn(0, episode.task, episode.seed, 5))
        assert Counter(i.output for i in episode.demonstrations) == {"Foo": 10, "Bar": 10}
        for item in episode.demonstrations + episode.queries:
            point = np.array(item.input.split(", "), dtype=int)
            assert (item.output == "Bar") == (point @ normal > level)


def test_the_wording_of_direct_channel_and_chat_prompts():
    example, query = Item("fine", "yes"), Item("dull", "", ("yes", "no"))
    layout = LAYOUTS["input_output"]
    before = prompting.preamble([example], layout)
    assert prompting.direct(before, query, layout)[1] == (
        "Input: fine\nOutput: yes\nInput: dull\nOutput:",
        " no",
    )
    before = prompting.preamble([example], Layout(), channel=True)
    assert prompting.channel(before, query, Layout())[1] == ("yes\nfine\n\n\nno\n", "dull")

    layout = world("addition").layout("addition", "minimal")
    before, query = prompting.preamble([Item("73(?)80", "154")], layout), Item("54(?)97", "")
    assert prompting.written(before, query, layout, chat=False).prompt == "73(?)80=154\n54(?)97="
    chat = prompting.written(before, query, layout, chat=True)
    assert chat.system.startswith("You are a mathematician.")
    assert chat.user.endswith("exercise:\n73(?)80=154\n54(?)97=\nProvide your answer directly.")


@pytest.mark.parametrize("given", [POEMS, "addition"])
@pytest.mark.parametrize("k", [0, 3])
def test_episodes_come_back_as_they_were_stored(given, k):
    written = episodes(given, k=k)
    episode_store.write_episodes(Path(), written, [k])
    assert episode_store.read_cases(Path()) == [Case(episode, k) for episode in written]
