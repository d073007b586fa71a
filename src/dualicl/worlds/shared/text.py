"""What every world of text offers. It is a task to put to a model that was pretrained elsewhere."""

import math
import zlib
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from dualicl.core.draws import Draws, Stream
from dualicl.core.episodes import Item, Layout
from dualicl.core.records import Signature
from dualicl.worlds.base import World

Template = Literal["minimal", "natural", "input_output"]
LAYOUTS = {"minimal": Layout(), "input_output": Layout("Input: ", "\n", "Output: ", "\n")}


class Turn(NamedTuple):
    """Which of a task's episodes is being drawn."""

    study_seed: int
    task: str
    seed: int
    seeds: int

    def generator(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that conditions differ in nothing but what they change."""
        names = (zlib.crc32(name.encode()) for name in (self.task, purpose))
        return Draws(self.study_seed, Stream.PROMPTS, self.seed, *names).generator


class TextWorld(World):
    modality = "text"
    #: Whether an answer is chosen from a list, rather than written out.
    has_options: ClassVar[bool] = True
    #: Whether its items say what the pretrained skill would answer.
    is_biased: ClassVar[bool] = False

    @property
    def signature(self) -> Signature:
        return Signature(0)

    @property
    def tasks(self) -> tuple[str, ...]:
        """Scores are means over these."""
        return (self.kind,)

    @property
    def notices(self) -> tuple[str, ...]:
        """The data sets that it goes without."""
        return ()

    @property
    def remarks(self) -> tuple[str, ...]:
        """What else a reader of its results must be told."""
        return ()

    def tokens_per_example(self, task: str) -> float:
        """A rough figure, for estimates of cost."""
        raise NotImplementedError

    def distinct_queries(self, task: str) -> float:
        return math.inf

    def classes(self, task: str, template: Template) -> tuple[str, ...]:
        """The options, if all of the task's examples have the same."""
        return ()

    def layout(self, task: str, template: Template) -> Layout:
        raise NotImplementedError

    def check_sizes(self, shown: int, asked: int, seeds: int, balanced: bool) -> None:
        """Raise BadKeyError, with a key of the prompts, if it cannot give such episodes."""

    def draw(
        self, turn: Turn, template: Template, classes: Sequence[int | None], asked: int
    ) -> tuple[list[Item], list[Item]]:
        """A demonstration of each of `classes`, or of any for None; and up to `asked` queries."""
        raise NotImplementedError
