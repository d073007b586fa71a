"""Writes docs/reference/ from the specs that validate a study. `make docs` runs it.

A key's meaning is the ``#:`` comment above its field. A last sentence that starts "By default,"
or "Required" is shown as its default, for keys whose real default is not the field's. A comment
that starts "Filled in by planning" hides its key.
"""

import ast
import inspect
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from dualicl.core.loader import kind_class, kinds
from dualicl.core.spec import Spec, plain
from dualicl.llm.model import Model
from dualicl.metrics.base import Metric
from dualicl.plan.experiment import ExperimentFile
from dualicl.plan.schema import FAMILIES
from dualicl.plan.study import StudyFile
from dualicl.results.selection import one_or_many

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- This page is generated from the source code by `make docs`. Do not edit it. -->"
FILLED_IN = "Filled in by planning"
#: So many inherited keys get a table of their own. Fewer are quicker to read again than to look up.
LEAST_SHARED_KEYS = 3
_TOPICS = {
    "study": "The top level of a study file, and an experiment",
    "worlds": "The pretraining distributions, for an experiment's `world`",
    "prompts": "The test distributions, for an experiment's `prompts`",
    "predictors": "The models and baselines, for an experiment's `predictors`",
    "metrics": "What can be measured, for an experiment's `metrics`",
    "bounds": "The theorems, for an experiment's `bounds`",
    "figures": "What can be drawn, for an experiment's `figures`",
    "claims": "What can be tested on the results, for an experiment's `claims`",
}
_HOW_TO_READ = """\
Choose a kind with the key `kind`, and write its keys beside it: `{kind: ridge, penalty: 0.1}`.
A bare name, such as `ridge`, stands for the kind with its defaults. A key with a blank default may
be left out. A key in a kind's own table replaces a shared key of the same name.
[The study file](../study-file.md) explains how to write numbers, values by scale and sweeps."""
#: It is read before validation, so no model has it.
_INCLUDE = (
    "`include`",
    "a file, or a list of files",
    "",
    "Study files whose experiments are added. They may include further files.",
)
#: Keys that take more than their types say, or that are validated only later in planning.
_BY_KEY = {
    "StudyFile.define": "anything",
    "StudyFile.experiments": "names, each with [an experiment](#an-experiment)",
    "ExperimentFile.world": "a [world](worlds.md)",
    "ExperimentFile.prompts": "a kind of [prompts](prompts.md)",
    "ExperimentFile.predictors": "names, each with a [predictor](predictors.md)",
    "ExperimentFile.metrics": "a [metric](metrics.md), or a list of these",
    "ExperimentFile.bounds": "a [bound](bounds.md), or a list of these",
    "ExperimentFile.figures": "names, each with a [figure](figures.md)",
    "ExperimentFile.claims": "names, each with a [claim](claims.md)",
    "ExperimentFile.sweep": "dotted keys, each with a list of values",
    "Claim.where": "swept keys, each with a value or a list of values",
    "Table.where": "swept keys, each with a value or a list of values",
    "NamedNumber.where": "swept keys, each with a value",
    "Figure.where": "swept keys, each with a value or a list of values",
    "Quantity.where": "swept keys, each with a value or a list of values",
    "MarkovMixture.alpha": "a number above 0, or for each group a list of rows of these",
    "FixedTask.tau_x": "a number from 0 up, or a list of these",
    "OneStep.rate": "a number above 0, or `searched`",
    "Trained.seeds": "a count, or a list of whole numbers from 0 up",
}
#: One, and several, of the classes that are not written as their own fields.
_BY_CLASS = {
    "World": ("a [world](worlds.md)", "[worlds](worlds.md)"),
    "PromptSource": ("a kind of [prompts](prompts.md)", "kinds of [prompts](prompts.md)"),
    "Predictor": ("a [predictor](predictors.md)", "[predictors](predictors.md)"),
    "Figure": ("a [figure](figures.md)", "[figures](figures.md)"),
    "Claim": ("a [claim](claims.md)", "[claims](claims.md)"),
    "UserFile": ("a file", "files"),
    "UserCode": ("`file.py:name`",) * 2,
    "Lines": ("the name of a public list, or a file",) * 2,
}
_SHORT_FORMS = {
    "Model": "a name, or ",
    "NamedNumber": "`series.metric`, or ",
    "Server": "an address, or ",
    "Quantity": "`series.metric`, a number, or ",
}
_VALUE = ("any value", "any values")
_STATED_DEFAULT = re.compile(r"(.*\.) (?:By default, |(?=Required\b))((?:(?!\. ).)*)\.")


class Key(NamedTuple):
    name: str
    field: FieldInfo
    #: The class that declares it last.
    owner: type
    comment: str


def reference_pages() -> dict[str, str]:
    """File name -> Markdown."""
    writer = _Writer()
    pages = {"README": _index(), "study": writer.study()}
    pages |= {family: writer.family(family) for family in FAMILIES}
    return {f"{name}.md": "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in pages.items()}


def keys_of(model: type[Spec]) -> list[Key]:
    """The keys that a study may write, shorthand included."""
    model.model_rebuild()
    keys = []
    for name, field in model.model_fields.items():
        owners = [base for base in model.__mro__ if name in inspect.get_annotations(base)]
        comment = next(filter(None, (_comments(owner).get(name) for owner in owners)), "")
        is_skipped = any(type(mark).__name__ == "SkipJsonSchema" for mark in field.metadata)
        if name != "kind" and not is_skipped and not comment.startswith(FILLED_IN):
            keys.append(Key(name, field, owners[0], comment))
    return keys + (keys_of(model.shorthand) if model.shorthand else [])


@cache
def _comments(owner: type) -> dict[str, str]:
    source = textwrap.dedent(inspect.getsource(owner))
    lines, found = [line.strip() for line in source.splitlines()], {}
    definition: Any = ast.parse(source).body[0]
    for node in definition.body:
        if isinstance(node, ast.AnnAssign):
            above = takewhile(lambda line: line.startswith("#:"), lines[node.lineno - 2 :: -1])
            found[ast.unparse(node.target)] = " ".join(line[2:].strip() for line in [*above][::-1])
    return found


class _Writer:
    """Describes each nested model on the first page that needs it."""

    def __init__(self) -> None:
        self.page, self.anchors = "", set[str]()
        #: Each nested model's page and heading.
        self.places: dict[type[Spec], tuple[str, str]] = {}

    def study(self) -> list[str]:
        self.page, self.anchors = "study", {"study", "top-level", "an-experiment"}
        return [
            "# Study",
            f"{_TOPICS['study']}. See [how to read these tables](README.md).",
            "## Top level",
            _table([*map(self._row, keys_of(StudyFile)), _INCLUDE]),
            "## An experiment",
            _table(map(self._row, keys_of(ExperimentFile))),
            *self._nested(),
        ]

    def family(self, family: str) -> list[str]:
        self.page, self.anchors = family, {family, *kinds(family)}
        models = {kind: kind_class(family, kind) for kind in kinds(family)}
        shared = _shared_keys(models)
        parts = [
            f"# {family.capitalize()}",
            f"{_TOPICS[family]}. See [how to read these tables](README.md).",
            _kind_links(family, ""),
        ]
        titles = {
            users: "Keys of " + ("every kind" if len(users) == len(models) else _names(users))
            for users in shared
        }
        for kind, model in models.items():
            own = {key.name: key for key in keys_of(model)}
            parts += [f"## {kind}", *_description(model)]
            for users in (users for users in shared if kind in users):
                lacking = [key.name for key in shared[users] if key.name not in own]
                but = f", except {_names(lacking)}" if lacking else ""
                title = titles[users]
                parts.append(f"It takes the [{title.lower()}](#{_anchor(title)}){but}.")
                inherited = {(key.owner, key.name) for key in shared[users]}
                own = {name: key for name, key in own.items() if (key.owner, name) not in inherited}
            parts += [_table(map(self._row, own.values()))] if own else []
        for users, keys in shared.items():
            parts += [f"## {titles[users]}", _table(map(self._row, keys))]
        return parts + self._nested()

    def _nested(self) -> list[str]:
        parts, done = [], set[type[Spec]]()
        # Describing one may bring up another.
        while waiting := [
            m for m, at in self.places.items() if at[0] == self.page and m not in done
        ]:
            for model in waiting:
                table = _table(map(self._row, keys_of(model)))
                parts += [f"### {self.places[model][1]}", *_paragraphs(model.__doc__)[:1], table]
            done.update(waiting)
        return ["## Nested keys", *parts] if parts else []

    def _link(self, model: type[Spec]) -> str:
        if model not in self.places:
            title = re.sub(r"(?<=.)(?=[A-Z])", " ", model.__name__.lstrip("_"))
            if (module := model.__module__.rpartition(".")[2]) in kinds(self.page):
                title += f" of {module}"
            while _anchor(title) in self.anchors:
                title += " keys"
            self.anchors.add(_anchor(title))
            self.places[model] = self.page, title.capitalize()
        page, title = self.places[model]
        file = "" if page == self.page else f"{page}.md"
        return f"[{title}]({file}#{_anchor(title)})"

    def _row(self, key: Key) -> tuple[str, ...]:
        meaning, default = _markdown(key.comment), _default(key.field)
        if stated := _STATED_DEFAULT.fullmatch(meaning):
            meaning, default = stated[1], re.sub("^Required", "required", stated[2])
        elif "by default" in meaning.lower() and default in ("", "required"):
            default = "see Meaning"
        return f"`{key.name}`", self._takes(key), default, meaning

    def _takes(self, key: Key) -> str:
        place = f"{key.owner.__name__}.{key.name}"
        if place == "Settings.model":
            return self._words(Model)
        return _BY_KEY.get(place) or self._words(key.field.annotation, key.field.metadata)

    def _words(self, hint: Any, marks: Sequence[Any] = (), many: bool = False) -> str:
        """What a type takes. `marks` are its limits and validators, and `many` is the plural."""
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            inner = [m for mark in arguments[1:] for m in getattr(mark, "metadata", [mark])]
            return self._words(arguments[0], [*inner, *marks], many)
        if (name := _known_name(hint)) in _BY_CLASS:
            return _BY_CLASS[name][many]
        for mark in marks:
            written = getattr(mark, "json_schema_input_type", PydanticUndefined)
            if written is not PydanticUndefined:
                return self._words(written, (), many)
        if origin in (Union, UnionType):
            cases = [self._words(case, marks, many) for case in arguments if case is not NoneType]
            return ", or ".join(cases).replace(
                "text, or a list of names", "a name, a list of names"
            )
        if origin is Literal:
            return _listing([f"`{_yaml(value)}`" for value in arguments])
        if origin in (tuple, list):
            return self._list_words(arguments, marks, many)
        if origin is dict:
            names = "names" if arguments[0] is str else self._words(arguments[0], many=True)
            return f"{names}, each with {self._words(arguments[1])}"
        if isinstance(hint, type) and issubclass(hint, Spec):
            link = self._link(hint)
            return f"{link} entries" if many else f"{_SHORT_FORMS.get(name, '')}the keys of {link}"
        if hint is dict:
            return self._words(dict[str, Any])
        if "py" in _limits(marks, "pattern").get("pattern", ""):
            return _BY_CLASS["UserCode"][many]
        if hint in (int, float):
            noun = "whole number" if hint is int else "number"
            return (f"{noun}s" if many else f"a {noun}") + _range(marks, hint is int)
        return {bool: ("`true` or `false`",) * 2, str: ("text", "names")}.get(hint, _VALUE)[many]

    def _list_words(self, arguments: tuple[Any, ...], marks: Sequence[Any], many: bool) -> str:
        item, limits = arguments[0], _limits(marks, "min_length", "max_length")
        size = f"at most {limits['max_length']} " if "max_length" in limits else ""
        size = f"at least {limits['min_length']} " if limits.get("min_length", 0) > 1 else size
        size = f"{len(arguments)} " if len(arguments) > 1 and arguments[1] is not ... else size
        if any(getattr(mark, "func", None) is one_or_many for mark in marks):
            one = "a name" if item is str else self._words(item)
            return f"{one}, or a list of {size}of these" if size else f"{one}, or a list of these"
        items = self._words(item, many=True)
        items = {"lists of numbers": "rows of numbers", "lists of rows of numbers": "matrices"}.get(
            items, items
        )
        items = "pieces of text" if item is str and size == "2 " else items
        return f"{'lists' if many else 'a list'} of {size}{items}"


def _index() -> list[str]:
    pages = [(f"[{name.capitalize()}]({name}.md)", _TOPICS[name]) for name in ("study", *FAMILIES)]
    parts = ["# Reference", "Every key and kind that a study file may hold."]
    parts += [_table(pages, ("Page", "Holds")), _HOW_TO_READ]
    for family in FAMILIES:
        parts += [f"## {family.capitalize()}", _kind_links(family, f"{family}.md")]
    return parts


def _shared_keys(models: Mapping[str, type[Spec]]) -> dict[tuple[str, ...], list[Key]]:
    """Some kinds -> the keys that they inherit from the bases that they have in common."""
    keys = [key for model in models.values() for key in keys_of(model)]
    uses, shared = Counter((key.owner, key.name) for key in keys), dict[Any, list[Key]]()
    for key in sorted({(key.owner, key.name): key for key in keys}.values(), key=_as_declared):
        if uses[key.owner, key.name] > 1:
            users = tuple(kind for kind, model in models.items() if issubclass(model, key.owner))
            shared.setdefault(users, []).append(key)
    return {users: keys for users, keys in shared.items() if len(keys) >= LEAST_SHARED_KEYS}


def _as_declared(key: Key) -> tuple[int, int]:
    return len(key.owner.__mro__), list(inspect.get_annotations(key.owner)).index(key.name)


def _description(model: Any) -> list[str]:
    """A class's later paragraphs are for programmers."""
    parts = _paragraphs(sys.modules[model.__module__].__doc__) + _paragraphs(model.__doc__)[:1]
    modalities, uses = getattr(model, "modalities", None) or [getattr(model, "modality", "")], []
    if "text" in modalities:
        subject = "Its examples are" if hasattr(model, "modality") else "It is for worlds of"
        uses.append(f"{subject} {_listing(list(modalities))}.")
    if issubclass(model, Metric) and model.needs != Metric.needs:
        uses.append(
            re.sub(r"\b(bayes|majority|chance|\w+_\w+)", r"`\1`", f"It needs {model.needs}.")
        )
    return [*parts, " ".join(uses)] if uses else parts


def _paragraphs(docstring: str | None) -> list[str]:
    prose = inspect.cleandoc(docstring or "").partition(">>>")[0]
    return [_markdown(" ".join(part.split())) for part in prose.split("\n\n") if part.strip()]


def _markdown(text: str) -> str:
    """Outside code, a star or a bracket belongs to a formula."""
    parts = text.replace("``", "`").split("`")
    parts[::2] = [re.sub(r"([*<])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _known_name(hint: Any) -> str:
    """Of a class, or of the base that stands for it."""
    names = [base.__name__ for base in getattr(hint, "__mro__", ())]
    return next((name for name in names if name in _BY_CLASS or name in _SHORT_FORMS), "")


def _limits(marks: Sequence[Any], *names: str) -> dict[str, Any]:
    return {
        name: value
        for m in marks
        for name in names
        if (value := getattr(m, name, None)) is not None
    }


def _range(marks: Sequence[Any], is_whole: bool) -> str:
    limits = _limits(marks, "gt", "ge", "lt", "le")
    if "gt" in limits and (is_whole or "ge" in limits):
        limits.setdefault("ge", limits.pop("gt") + 1)
    shown = {name: _number(value) for name, value in limits.items()}
    if "ge" in shown and shown["ge"] == shown.get("le"):
        return f", which must be {shown['ge']}"
    if "ge" in shown and "lt" not in shown:
        return f" from {shown['ge']} " + (f"to {shown['le']}" if "le" in shown else "up")
    words = {"gt": "above", "ge": "of at least", "lt": "below", "le": "at most"}
    return " and".join(f" {words[name]} {shown[name]}" for name in words if name in shown)


def _number(value: float) -> str:
    """As a study may write it, which is without commas."""
    if value and not 1e-3 <= abs(value) < 1e6 and float(f"{value:g}") == value:
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:g}")
    return _yaml(value)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, Spec):
        return "each key's own"
    if (value := plain(value)) in (None, "", [], {}):
        return ""
    return _number(value) if type(value) in (int, float) else f"`{_yaml(value)}`"


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if isinstance(value, str):
        return value if re.fullmatch(r"\w([\w ]*\w)?", value) else f'"{value}"'
    return "null" if value is None else str(value).lower().removesuffix(".0")


def _table(
    rows: Iterable[tuple[str, ...]], head: tuple[str, ...] = ("Key", "Takes", "Default", "Meaning")
) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (head, *rows)]
    lines = [f"| {line} |".replace("  |", " |") for line in lines]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _kind_links(family: str, file: str) -> str:
    return ",\n".join(f"[`{kind}`]({file}#{kind})" for kind in kinds(family))


def _listing(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _names(names: Iterable[str]) -> str:
    return _listing([f"`{name}`" for name in names], "and")


def _anchor(title: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def main() -> None:
    pages = reference_pages()
    FOLDER.mkdir(exist_ok=True)
    for path in FOLDER.glob("*.md"):
        if path.name not in pages:
            path.unlink()
    for name, text in pages.items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
