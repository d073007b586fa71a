"""Finds a public set in the folder of data sets, and reads it as a training and a test split."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from dualicl.core.context import DATASETS
from dualicl.core.errors import MissingData
from dualicl.datasets import formats
from dualicl.datasets.catalogue import LINES, SETS, Copy
from dualicl.readers.examples import Example

#: One example in this many is for testing, where a set has no split of its own.
HELD_OUT_ONE_IN = 10


def find(name: str, data: Path) -> list[Path]:
    """The files of the set, or of the unlabelled text, `name`."""
    if name in LINES:
        folder, choices = data / LINES[name].folder, [LINES[name].files]
    else:
        folder, choices = data / name, [copy.files for copy in SETS[name].copies]
    for files in choices:
        if all((folder / file).is_file() for file in files):
            return [folder / file for file in files]
    raise MissingData(_what_to_put_where(name, folder, choices[0]))


def _what_to_put_where(name: str, folder: Path, files: Mapping[str, str]) -> str:
    wanted = " and ".join(f"{address} as {file}" for file, address in files.items())
    option = "" if folder.parent == DATASETS.absolute() else f" --to {folder.parent}"
    return f"{name} is missing: run `dualicl fetch {name}{option}`, or save {wanted} in {folder}."


def read_set(name: str, files: Sequence[Path]) -> tuple[list[Example], list[Example]]:
    copy = next(copy for copy in SETS[name].copies if files[0].name in copy.files)
    train, *test = (read_file(name, copy, file, file.read_bytes()) for file in files)
    return split(train, test[0] if test else None)


def read_file(name: str, copy: Copy, file: Path, raw: bytes) -> list[Example]:
    labels, examples = SETS[name].labels, []
    with _reading(name, file):
        for texts, code in copy.read(raw):
            if code not in copy.codes:
                raise ValueError(f"it has the class {code[:40]!r}, not {', '.join(copy.codes)}")
            texts = tuple(text.strip() for text in texts)
            if (position := copy.codes[code]) is not None and all(texts):
                examples.append(Example(texts, labels[position], labels))
        if not examples:
            raise ValueError("it has no examples")
    return examples


def read_lines(name: str, file: Path, raw: bytes) -> list[str]:
    with _reading(name, file):
        return [line.strip() for line in formats.zipped_lines(raw, LINES[name].member)]


@contextmanager
def _reading(name: str, file: Path) -> Iterator[None]:
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OSError,
        zipfile.BadZipFile,
    ) as error:
        cause = "a line has too few columns" if isinstance(error, IndexError) else error
        raise ValueError(f"{file} is not the published file of {name}: {cause}") from None


def split(
    train: Iterable[Example], test: Iterable[Example] | None
) -> tuple[list[Example], list[Example]]:
    """No query is among the demonstrations. Without `test`, its text decides an example's side."""
    train = list(train)
    test = [e for e in train if _is_held_out(e)] if test is None else list(test)
    asked = {example.texts for example in test}
    return [example for example in train if example.texts not in asked], test


def _is_held_out(example: Example) -> bool:
    digest = hashlib.sha256("\n".join(example.texts).encode()).digest()
    return int.from_bytes(digest[:8]) % HELD_OUT_ONE_IN == 0
