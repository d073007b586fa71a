"""Reads YAML strictly: no duplicate keys, no tags, bounded size, and a line for every key.

Scalars follow YAML 1.2, so ``1e-5`` is a number and ``no`` and ``010`` hold no surprises.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from dualicl.core.errors import StudyError
from dualicl.readers.text import decode

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
#: Counted with every alias written out, which is what later steps have to walk through.
MAX_VALUES = 500_000

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?\d{1,30}", re.ASCII)
_REAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)


class Document(NamedTuple):
    data: Any
    #: Dotted key path -> line number.
    lines: dict[str, int]


def read_yaml(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StudyError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise StudyError(f"{path} is past the limit of {MAX_BYTES:,} bytes")
    return parse_yaml(decode(raw), str(path))


def parse_yaml(text: str, name: str) -> Document:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    text = text.replace("\u00a0", " ")  # pasted from a page; YAML would not take it for a space
    try:
        return _Builder(yaml.parse(text, loader), name).document()
    except yaml.MarkedYAMLError as error:
        line = getattr(error.problem_mark, "line", 0) + 1
        tabs = "\t" in "".join(text.splitlines()[line - 1 : line])
        cause = "indent with spaces, not tabs" if tabs else error.problem
        raise StudyError(f"{name}, line {line}: not valid YAML: {cause}") from None
    except yaml.YAMLError:
        raise StudyError(f"{name} is not a text file: it holds control characters") from None


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _scalar(event: Any) -> object:
    text = event.value
    if event.style:  # quoted, or a block of text
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if _REAL.fullmatch(text) else text


class _Builder:
    def __init__(self, events: Iterator[Any], name: str) -> None:
        self.events, self.name = events, name
        self.lines: dict[str, int] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its size and its depth
        self.values = self.deepest = 0

    def fail(self, event: Any, cause: str) -> StudyError:
        return StudyError(f"{self.name}, line {_line(event)}: {cause}")

    def document(self) -> Document:
        documents = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                documents.append(self.value(next(self.events), "", 0))
                if any(later is not None for later in documents[1:]):
                    raise self.fail(event, "a second YAML document starts here; keep one")
        return Document(documents[0] if documents else None, self.lines)

    def value(self, event: Any, path: str, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fail(event, f"*{event.anchor} names no complete anchor above it")
            value, size, height = self.anchors[event.anchor]
            self.count(event, size, depth + height)
            return value
        if event.tag:
            raise self.fail(event, f"YAML tags such as {event.tag} are not allowed")
        before, outer_deepest, self.deepest = self.values, self.deepest, depth
        self.count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, path, depth + 1) for item in self.until_end()]
        else:
            value = self.mapping(path, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before, self.deepest - depth)
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def count(self, event: Any, size: int, depth: int) -> None:
        self.values += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.fail(event, f"nesting is past the limit of {MAX_DEPTH} levels")
        if self.values > MAX_VALUES:
            raise self.fail(event, f"with its aliases, past the limit of {MAX_VALUES:,} values")

    def until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def mapping(self, path: str, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for event in self.until_end():
            if not isinstance(event, yaml.ScalarEvent):
                raise self.fail(event, "a key must be plain text")
            key = event.value
            key_path = f"{path}.{key}" if path else key
            if key in own:
                raise self.fail(event, f"{key_path}: duplicate key, first on line {lines[key]}")
            lines[key] = self.lines[key_path] = _line(event)
            own[key] = self.value(next(self.events), key_path, depth)
            if key == "<<":
                own[key] = own[key] if isinstance(own[key], list) else [own[key]]
                if not all(isinstance(source, dict) for source in own[key]):
                    raise self.fail(event, "<< must merge keys and values")
        merged = {k: v for source in reversed(own.pop("<<", [])) for k, v in source.items()}
        return merged | own
