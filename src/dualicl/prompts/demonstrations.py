"""Text prompts: for each seed, demonstrations corrupted as a condition says, and queries."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dualicl.core.context import Context, for_scale
from dualicl.core.episodes import Episode, Item
from dualicl.core.loader import load
from dualicl.core.spec import BadKeyError, Count, Natural, NonNegative, Spec
from dualicl.datasets import formats
from dualicl.datasets.catalogue import LINES
from dualicl.datasets.loading import find, read_lines
from dualicl.prompts.base import Ks, OfWorld
from dualicl.prompts.shared import conditions
from dualicl.readers.table_file import read_bytes
from dualicl.usercode.files import UserFile, user_file
from dualicl.worlds.shared.text import Template, TextWorld, Turn

MAX_K = 10_000
MAX_QUERIES = 10**6
#: Seeds, and queries for each.
DEFAULT_SIZES = {"smoke": (2, 2), "laptop": (5, 20), "paper": (5, 1000)}
CONDITIONS: dict[str, dict[str, str]] = {
    "gold": {},
    "random_labels": {"labels": "random"},
    "no_demonstrations": {"labels": "none", "inputs": "none"},
    "inputs_only": {"labels": "none"},
    "labels_only": {"labels": "random", "inputs": "none"},
    "foreign_inputs": {"labels": "random", "inputs": "foreign"},
    "random_words": {"labels": "words"},
    "unrelated_labels": {"names": "unrelated"},
    "random_unrelated_labels": {"names": "unrelated", "labels": "random"},
    "recognition": {"labels": "random", "template": "natural"},
    "learning": {"names": "symbols", "template": "minimal"},
    "both": {"template": "natural"},
}


class Lines(Spec):
    """Unlabelled text, a line each: a public list by its name, or a user's file."""

    file: UserFile
    #: Its name in the catalogue, if it is a public list.
    name: str | None = None


@lru_cache(maxsize=4)
def distinct_lines(lines: Lines) -> list[str]:
    path = Path(lines.file.location)
    raw = read_bytes(path)
    found = read_lines(lines.name, path, raw) if lines.name else formats.lines(raw)
    return list(dict.fromkeys(line.strip() for line in found))


def _named(given: Any, info: Any) -> Any:
    if info.context is None or isinstance(given, Lines):
        return given
    if isinstance(given, str) and given in LINES:
        return Lines(file=user_file(find(given, info.context.data)[0], None), name=given)
    return Lines(file=user_file(given, info.context))


AnyLines = Annotated[Lines, BeforeValidator(_named, json_schema_input_type=str)]


class Shorthand(Spec):
    #: Stands for values of `labels`, `inputs`, `names` and `template`. `labels_only` and
    #: `foreign_inputs` have random labels. Pan et al.'s `recognition` has random labels and the
    #: natural template, `learning` symbols and the minimal one, and `both` the natural one.
    condition: Literal[*CONDITIONS] | None = None  # type: ignore[valid-type]


class Demonstrations(OfWorld):
    """Conditions with one study seed share their examples and queries."""

    kind: Literal["demonstrations"] = "demonstrations"
    #: The numbers of demonstrations, in all and not per class, up to 10,000. Each k shows the first
    #: k of a seed's list.
    k: Ks = (0, 1, 2, 4, 8, 16)
    #: How many lists of demonstrations are drawn. By default, 5, or 2 at `smoke` scale.
    seeds: Count = Field(5, ge=2, le=10_000)
    #: Queries for each seed, at most the test split. Seeds get different ones while the split
    #: lasts. By default, 20, but 2 at `smoke` and 1,000 at `paper` scale.
    count: Count = Field(20, le=MAX_QUERIES)
    #: How many demonstrations `concept_selection` may choose from. It needs more than the largest
    #: k.
    candidates: Natural = Field(0, le=MAX_K)
    #: Show the same number of each class at every k, as nearly as k allows.
    balanced: bool = False
    #: `minimal` is the bare text and label, `natural` has words for the task, and `input_output`
    #: has "Input:" and "Output:" lines. The two synthetic worlds have one wording each.
    template: Template = "minimal"
    #: The text between an input and its label, and between examples. Min et al. gave GPT-2
    #: ``[" ", " "]``. By default, the template's.
    separators: tuple[str, str] | None = None

    #: The labels shown: the true ones, uniformly random ones, a random word for each class,
    #: assigned at random while queries keep their options, or none.
    labels: Literal["gold", "random", "words", "none"] = "gold"
    #: The share of gold labels that stay right, exact at each k. With two classes the rest are
    #: flipped.
    correct: Annotated[NonNegative, Field(le=1)] = 1.0
    #: The classes' names: their own, `unrelated` (Foo, Bar, …), or numbers, letters or symbols,
    #: mapped anew for each seed.
    names: Literal["natural", "unrelated", "numbers", "letters", "symbols"] = "natural"
    #: The inputs shown: the task's own, other sentences of about the same length, or none.
    inputs: Literal["own", "foreign", "none"] = "own"
    #: The words for ``labels: words``, one on each line. By default, `english_words`.
    words: AnyLines | None = None
    #: The sentences for ``inputs: foreign``, one on each line. By default, `film_plots`.
    foreign: AnyLines | None = None

    shorthand = Shorthand
    modalities = ("text",)

    @classmethod
    def expand(
        cls, values: dict[str, Any], short: Shorthand, context: Context | None
    ) -> dict[str, Any]:
        for key, value in CONDITIONS[short.condition or "gold"].items():
            if values.setdefault(key, value) != value:
                raise BadKeyError(key, f"the condition {short.condition} sets it to {value}")
        if context is None:
            return values
        values["world"] = load("worlds", values.get("world", context.world), context)
        if not isinstance(values["world"], TextWorld):
            raise ValueError("demonstrations need a world of text, such as dataset or addition")
        # Where they are not used they need not exist, and stay out of the key.
        for key, default, used in (
            ("words", "english_words", values.get("labels") == "words"),
            ("foreign", "film_plots", values.get("inputs") == "foreign"),
        ):
            values[key] = (values.get(key) or default) if used else None
        seeds, count = for_scale(DEFAULT_SIZES, context.scale)
        return {"seeds": seeds, "count": count, **values}

    @model_validator(mode="after")
    def _check_conditions(self, info: Any) -> Self:
        if info.context is None:
            return self
        if self.k[-1] > MAX_K:
            raise BadKeyError("k", f"{self.k[-1]:,} is past the limit of {MAX_K:,}")
        for key, unset in (("form", "auto"), ("decimals", None)):
            if getattr(self, key) != unset:
                raise BadKeyError(key, "applies to numbers, not to text")
        if self.correct < 1 and self.labels != "gold":
            raise BadKeyError("correct", f"applies to gold labels, and these are {self.labels}")
        choices = {"labels": self.labels in ("random", "words"), "correct": self.correct < 1}
        alike = {"names": self.names != "natural", "balanced": self.balanced}
        alike["labels"] = self.labels == "words"
        for key in (key for key, used in choices.items() if used and not self.task.has_options):
            raise BadKeyError(key, f"needs labels to choose from, and {self.world.kind} has none")
        for task in self.task.tasks:
            classes = len(self.task.classes(task, self.template))
            for key in (key for key, used in alike.items() if used and not classes):
                raise BadKeyError(key, f"needs classes that all the examples of {task} share")
            if self.names != "natural" and classes > len(conditions.NAMES[self.names]):
                raise BadKeyError("names", f"there are too few for the {classes} classes of {task}")
            if self.words and classes > len(distinct_lines(self.words)):
                raise BadKeyError("words", f"has fewer lines than the {classes} classes of {task}")
        if self.foreign and not distinct_lines(self.foreign):
            raise BadKeyError("foreign", f"{self.foreign.file.location} is empty")
        self.task.check_sizes(self._ends[-1], self.count, self.seeds, self.balanced)
        return self

    @property
    def task(self) -> TextWorld:
        assert isinstance(self.world, TextWorld)
        return self.world

    @property
    def _ends(self) -> tuple[int, ...]:
        return (*self.k, max(self.k[-1], self.candidates))

    def episodes(self, study_seed: int) -> Iterator[Episode]:
        for task in self.task.tasks:
            layout = self.task.layout(task, self.template)
            if self.separators:
                layout = layout._replace(within=self.separators[0], between=self.separators[1])
            for seed in range(self.seeds):
                shown, queries = self._draw(Turn(study_seed, task, seed, self.seeds))
                yield Episode(task, seed, layout, tuple(shown), tuple(queries))

    def _draw(self, turn: Turn) -> tuple[list[Item], list[Item]]:
        classes = len(self.task.classes(turn.task, self.template))
        wanted: Any = [None] * self._ends[-1]
        if self.balanced:
            wanted = conditions.balanced_classes(classes, self._ends, turn.generator("classes"))
        shown, queries = self.task.draw(turn, self.template, wanted, self.count)

        spoiling, naming = turn.generator("labels"), turn.generator("names")
        if self.labels in ("random", "words"):
            shown = conditions.with_random_labels(shown, spoiling)
        elif self.correct < 1:
            shown = conditions.with_wrong_labels(shown, self.correct, self._ends, spoiling)
        if self.names != "natural":
            names = list(conditions.NAMES[self.names])
            names = names if self.names == "unrelated" else naming.permutation(names).tolist()
            shown, queries = (conditions.renamed(p, names[:classes]) for p in (shown, queries))
        if self.words:  # the queries keep their own options
            words = distinct_lines(self.words)
            drawn = naming.choice(len(words), classes, replace=False)
            shown = conditions.renamed(shown, [words[index] for index in drawn])
        if self.foreign:
            sentences = distinct_lines(self.foreign)
            shown = conditions.with_foreign_inputs(shown, sentences, turn.generator("inputs"))
        blanks = {"input": self.inputs == "none", "output": self.labels == "none"}
        blanked: dict[str, Any] = {part: "" for part, blank in blanks.items() if blank}
        return [item._replace(**blanked) for item in shown], queries
