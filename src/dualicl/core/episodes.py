"""The records that pass between worlds, prompt sources and predictors when examples are text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualicl.core.prediction import Prediction
from dualicl.core.records import Array, Floats


class Item(NamedTuple):
    input: str
    output: str
    #: The outputs to choose from; none if the answer is a number to be written out.
    options: tuple[str, ...] = ()
    #: What the pretrained skill would answer, where the labels are biased away from it.
    retrieved: str = ""


class Layout(NamedTuple):
    """An example reads ``lead input within cue output``; `between` parts the examples."""

    lead: str = ""
    within: str = "\n"
    cue: str = ""
    between: str = "\n\n\n"
    #: For a chat model: the system message, and what stands before and after the examples.
    system: str = ""
    before: str = ""
    after: str = ""


class Episode(NamedTuple):
    """One seed's demonstrations, and the queries that share them. Each k shows the first k."""

    task: str
    seed: int
    layout: Layout
    demonstrations: tuple[Item, ...]
    queries: tuple[Item, ...]


class Case(NamedTuple):
    """An episode at one k, as a predictor sees it: the queries have no outputs."""

    episode: Episode
    k: int
    #: For each query without options: answers whose probability is wanted, in no telling order.
    probed: tuple[tuple[str, ...], ...] = ()

    @property
    def ks(self) -> tuple[int]:
        """As a block of numeric prompts has them."""
        return (self.k,)

    @property
    def shown(self) -> tuple[Item, ...]:
        return self.episode.demonstrations[: self.k]


class Answer(NamedTuple):
    #: None if the reply was unparsable, or the prompt too long.
    output: str | None
    #: What the model wrote, if it wrote anything.
    reply: str | None = None
    too_long: bool = False
    #: Further measures of this query.
    measures: Mapping[str, float] = {}
    #: What the same model answers `zero_shot` and `in_context`, where it was fine-tuned.
    rivals: Mapping[str, str] = {}
    #: Two further reasons for having no output: a server's content filter, or too few tokens.
    filtered: bool = False
    cut_off: bool = False
    #: Of each option, among them; or of writing each answer that was probed.
    probabilities: Mapping[str, float] = {}


@dataclass
class TextPrediction(Prediction):
    """The answers to a case's queries. Text has no mean."""

    answers: Sequence[Answer]

    def mode(self, classes: int | None = None) -> Array:
        """Empty where there is no answer."""
        return np.array([answer.output or "" for answer in self.answers])

    def squared_gap(self, other: Prediction) -> Floats:
        """1 where the two answers differ, and 0 where they are the same."""
        return (self.mode() != other.mode()).astype(np.float64)

    @property
    def unparsable(self) -> Floats:
        return ((self.mode() == "") & ~self.too_long & ~self.filtered).astype(np.float64)

    @property
    def too_long(self) -> Array:
        return np.array([answer.too_long for answer in self.answers])

    @property
    def filtered(self) -> Array:
        return np.array([answer.filtered for answer in self.answers])


def blinded(case: Case, probing: bool = False) -> Case:
    """As a predictor may see it."""
    queries = case.episode.queries
    hidden = case.episode._replace(queries=tuple(Item(q.input, "", q.options) for q in queries))
    probed = (() if q.options else tuple(sorted({q.output, q.retrieved} - {""})) for q in queries)
    return Case(hidden, case.k, tuple(probed) if probing else ())
