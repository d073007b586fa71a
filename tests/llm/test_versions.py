"""The numbers that each method's version stands for. They are those of release 0.1."""

from pathlib import Path

import pytest
from tiny_models import loaded, write_model

from dualicl.llm.concepts import Concepts
from dualicl.llm.fine_tuning import compare
from dualicl.llm.requests import (
    COMPARISON_VERSION,
    CONCEPTS_VERSION,
    Comparison,
    ConceptTraining,
    Scoring,
)

pytestmark = pytest.mark.llm
ADVICE = (
    "This method's numbers changed, so its stored replies are stale. If that is meant, change {} "
    "in llm/requests.py, and then the numbers here and the key in test_replies.py."
)


def near(*numbers):
    return pytest.approx(list(numbers), abs=1e-3)


def test_fine_tuning_gives_the_numbers_of_its_version():
    queries = tuple((Scoring(text, " yes"), Scoring(text, " no")) for text in ("so so:", "sad:"))
    examples = ("fine: yes", "dull: no")
    request = Comparison("fine: yes\ndull: no\n", examples, queries, 0.05, 3, COMPARISON_VERSION)
    reply = compare(loaded(write_model()), request)
    found = [
        [score for setting in query.pop("scores") for score in setting]
        + [query[name] for name in ("sim_aou", "sim_aou_random", "sim_am", "sim_am_before")]
        for query in reply["queries"]
    ]
    assert [*found, reply["length"]] == [
        near(
            -7.2758, -8.4027, -7.2774, -8.4421, -7.4667, -8.5478, -0.1043, -0.1876, 0.6423, 0.6624
        ),
        near(-6.9774, -7.3655, -6.1565, -7.2768, -6.8973, -7.1246, 0.2135, -0.0929, 0.5201, 0.4978),
        30,
    ], ADVICE.format("COMPARISON_VERSION")


def test_concept_tokens_give_the_numbers_of_their_version():
    tasks = tuple(tuple(Scoring(f"{n}:", label) for n in (1, 22)) for label in ("a", "bc"))
    training = ConceptTraining(tasks, tasks, 3, 5, 3, 0.05, 3, CONCEPTS_VERSION)
    concepts = Concepts(loaded(write_model()), training)
    before = concepts.losses(tasks)
    concepts.learn(Path("state.safetensors"))
    assert [before, concepts.losses(tasks), concepts.log_probabilities("22:bc")] == [
        near(8.8534, 7.7889, 13.0643, 14.1429),
        near(5.6431, 4.5429, 8.1925, 8.0438),
        near(-21.2194, -26.8246),
    ], ADVICE.format("CONCEPTS_VERSION")
