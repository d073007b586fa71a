"""A user's own labelled texts, from CSV, TSV, Parquet or JSON Lines files."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from dualicl.core.spec import BadKeyError, NonEmpty
from dualicl.datasets.catalogue import Wording
from dualicl.datasets.loading import split
from dualicl.readers.examples import Example, read_examples, with_options
from dualicl.results.selection import Names, one_or_many
from dualicl.usercode.files import AnyFile
from dualicl.worlds.shared.labelled import Labelled
from dualicl.worlds.shared.text import Turn


class Contents(NamedTuple):
    train: list[Example]
    test: list[Example]
    #: Each training file's examples, as they stand.
    by_file: list[list[Example]]


@lru_cache(maxsize=8)
def _read(world: "TextFile") -> Contents:
    files = [*world.train, *filter(None, [world.test])]
    read = [read_examples(Path(file.location), world.input, world.output) for file in files]
    try:
        read = with_options(read)
    except ValueError as error:
        raise ValueError(f"{files[0].location}: {error}") from None
    by_file = read[: len(world.train)]
    pooled = (example for examples in by_file for example in examples)
    return Contents(*split(pooled, read[-1] if world.test else None), by_file)


class TextFile(Labelled):
    """The default columns are those of MetaICL's files."""

    kind: Literal["text_file"] = "text_file"
    train: Annotated[tuple[AnyFile, ...], NonEmpty, BeforeValidator(one_or_many)]
    #: By default, a tenth of `train`.
    test: AnyFile | None = None
    input: Annotated[Names, NonEmpty, BeforeValidator(one_or_many)] = ("input",)
    output: str = "output"
    #: Seed n shows the nth file of `train` in its own order, as MetaICL's files are meant.
    in_order: bool = False
    #: The `natural` template's words before an input, and before a label.
    lead: str = ""
    cue: str = "Answer: "

    @model_validator(mode="after")
    def _check_files(self, info: object) -> Self:
        if self.in_order and not self.test:
            raise BadKeyError("test", "missing; in_order needs it")
        contents = _read(self)
        if not contents.test:
            raise BadKeyError("test", "missing, and train has too few rows to hold some out")
        return self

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
                raise BadKeyError("k", f"asks for {shown}, but {file.location} has {len(examples)}")
        return None

    def ordered(self, turn: Turn) -> Iterator[Example]:
        return iter(_read(self).by_file[turn.seed]) if self.in_order else super().ordered(turn)
