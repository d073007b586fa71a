"""A user's own labelled texts, from CSV, TSV, Parquet or JSON Lines files."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from dualicl.core.spec import BadKeyError, NonEmpty
from dualicl.datasets.catalogue import Wording
from dualicl.datasets.loading import split
from dualicl.readers.cells import shorten
from dualicl.readers.examples import Example, read_examples, with_options
from dualicl.results.selection import Names, one_or_many
from dualicl.usercode.files import AnyFile
from dualicl.worlds.shared.labelled import Labelled
from dualicl.worlds.shared.text import Turn


class Contents(NamedTuple):
    train: list[Example]
    test: list[Example]
    #: Each training file's examples, in its order.
    by_file: list[list[Example]]
    #: How many training rows were dropped for being in the test file too.
    leaked: int
    #: The labels that only queries have, among rows that list no options of their own.
    unseen: set[str]


@lru_cache(maxsize=8)
def _read(world: "TextFile") -> Contents:
    files = [*world.train, *filter(None, [world.test])]
    read = [read_examples(Path(file.location), world.input, world.output) for file in files]
    labels = [{example.label for example in examples if not example.options} for examples in read]
    unseen = labels[-1].difference(*labels[:-1]) if world.test else set[str]()
    try:
        read = with_options(read)
    except ValueError as error:
        raise ValueError(f"{files[0].location}: {error}") from None
    given = read[: len(world.train)]
    train, test = split(
        (e for examples in given for e in examples), read[-1] if world.test else None
    )
    by_file = [split(examples, test)[0] for examples in given]
    leaked = sum(map(len, given)) - len(train) if world.test else 0
    return Contents(train, test, by_file, leaked, unseen)


class TextFile(Labelled):
    """The default columns are those of MetaICL's files."""

    kind: Literal["text_file"] = "text_file"
    #: The examples for demonstrations. A column ``options`` may give each row's choices, as a JSON
    #: list or parted by vertical bars; otherwise all labels in the files are the choices.
    train: Annotated[tuple[AnyFile, ...], NonEmpty, BeforeValidator(one_or_many)]
    #: The queries. Training rows that are among them are dropped. By default, a tenth of `train`,
    #: held out by a hash of the text.
    test: AnyFile | None = None
    #: The column, or columns, with the text.
    input: Annotated[Names, NonEmpty, BeforeValidator(one_or_many)] = ("input",)
    #: The column with the label.
    output: str = "output"
    #: Seed n shows the nth file of `train` in its own order, as MetaICL's files are meant. It needs
    #: `test`.
    in_order: bool = False
    #: The words before an input, in the `natural` template.
    lead: str = ""
    #: The words before a label, in the `natural` template.
    cue: str = "Answer: "

    @model_validator(mode="after")
    def _check_files(self, info: object) -> Self:
        if self.in_order and not self.test:
            raise BadKeyError("test", "missing; in_order needs it")
        contents = _read(self)
        if not contents.test:
            raise BadKeyError("test", "missing, and train has too few rows to hold some out")
        shown, asked = ({e.label for e in part} for part in contents[:2])
        if len(shown) > 1 and asked <= contents.unseen:
            raise BadKeyError(
                "test",
                f"none of its labels ({_some(asked)}) is among those of train ({_some(shown)}), so "
                "no demonstration could show a right answer",
            )
        return self

    @property
    def remarks(self) -> tuple[str, ...]:
        *_, leaked, unseen = _read(self)
        said = []
        if leaked > 0:
            said.append(f"{leaked:,} training rows are queries too, and are never shown.")
        if unseen:
            said.append(f"Some queries have labels that no training row has: {_some(unseen)}.")
        return tuple(said)

    def splits(self, task: str) -> tuple[list[Example], list[Example]]:
        return _read(self)[:2]

    def wording(self, task: str) -> Wording:
        return Wording(self.cue, (), self.lead, "\n".join(["{}"] * len(self.input)), "\n")

    def check_sizes(self, shown: int, asked: int, seeds: int, balanced: bool) -> None:
        if not self.in_order:
            return super().check_sizes(shown, asked, seeds, balanced)
        if balanced:
            raise BadKeyError("balanced", "the world's in_order leaves no choice of examples")
        if seeds > len(self.train):
            raise BadKeyError("seeds", f"is {seeds}, but train lists {len(self.train)} files")
        for file, examples in zip(self.train[:seeds], _read(self).by_file, strict=False):
            if shown > len(examples):
                raise BadKeyError(
                    "k", f"asks for {shown}, but {file.location} has {len(examples)} to show"
                )
        return None

    def ordered(self, turn: Turn) -> Iterator[Example]:
        return iter(_read(self).by_file[turn.seed]) if self.in_order else super().ordered(turn)


def _some(labels: set[str]) -> str:
    return shorten(", ".join(sorted(labels)))
