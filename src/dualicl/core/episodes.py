"""The records that pass between worlds, prompt sources and predictors when examples are text."""

from collections.abc import Mapping
from typing import NamedTuple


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


def blinded(episode: Episode) -> Episode:
    return episode._replace(queries=tuple(Item(q.input, "", q.options) for q in episode.queries))
