"""The ways in which demonstrations are corrupted, to see what a model takes from them."""

import string
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from dualicl.core.episodes import Item

#: Names without meaning for the task. Wei et al.'s keep their order; the others are drawn.
NAMES = {
    "unrelated": ("Foo", "Bar", "Iff", "Roc", "Ket", "Dal"),
    "numbers": tuple(string.digits),
    "letters": tuple(string.ascii_uppercase),
    "symbols": tuple("@#$%*^&~"),
}
#: Twice the variance, in words, of the gap in length between an input and its replacement.
LENGTH_SPREAD = 50


def _stretches(ends: Sequence[int]) -> Iterator[tuple[int, int]]:
    return pairwise(sorted({0, *ends}))


def balanced_classes(classes: int, ends: Sequence[int], generator: Generator) -> list[int]:
    """A class for each place, shuffled, so that every prefix in `ends` is as even as it can be."""
    cycle = generator.permutation(classes)
    stretches = (cycle[np.arange(a, b) % classes] for a, b in _stretches(ends))
    return [int(c) for stretch in stretches for c in generator.permutation(stretch)]


def with_random_labels(items: Sequence[Item], generator: Generator) -> list[Item]:
    return [i._replace(output=i.options[generator.integers(len(i.options))]) for i in items]


def with_wrong_labels(
    items: Sequence[Item], correct: float, ends: Sequence[int], generator: Generator
) -> list[Item]:
    """Every prefix in `ends` has the share `correct` of right labels, to the nearest example."""
    corrupted = list(items)
    for a, b in _stretches(ends):
        wrong = (b - round(correct * b)) - (a - round(correct * a))
        for place in (a + generator.permutation(b - a))[:wrong]:
            others = [option for option in items[place].options if option != items[place].output]
            corrupted[place] = items[place]._replace(output=others[generator.integers(len(others))])
    return corrupted


def renamed(items: Sequence[Item], names: Sequence[str]) -> list[Item]:
    """Each option takes the name in its position."""
    return [Item(i.input, names[i.options.index(i.output)], tuple(names)) for i in items]


def with_foreign_inputs(
    items: Sequence[Item], sentences: Sequence[str], generator: Generator
) -> list[Item]:
    """Each input gives way to a sentence of about its length."""
    lengths = np.array([len(sentence.split()) for sentence in sentences])
    replaced = []
    for item in items:
        closeness = -((lengths - len(item.input.split())) ** 2) / LENGTH_SPREAD
        weights = np.exp(closeness - closeness.max())
        chosen = generator.choice(len(sentences), p=weights / weights.sum())
        replaced.append(item._replace(input=sentences[chosen]))
    return replaced
