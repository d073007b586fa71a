"""How a prompt of numbers or symbols is written out for a language model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.records import Array, Signature
from dualicl.core.spec import BadKeyError, Natural, Spec
from dualicl.llm.prompting import one_begins_another

MAX_DIMENSION, MAX_LABELS = 64, 256
_INPUT, _LABEL = re.compile(r"\{x(\d*)\}"), "{y}"


def _as_text(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("YAML reads yes, no, true and false as truth values; put them in quotes")
    return str(given) if type(given) is int else given


class Template(Spec):
    """A prompt is `start`, an `example` for each one shown, and the query's up to its label.

    >>> flips = Template(start="Flips:", example=" {y}", labels=["H", "T"])
    >>> list(flips.prompts([[], [], []], [1, 0], ks=[0, 2]))
    ['Flips: ', 'Flips: T H ']
    """

    #: The text before the first example. By default, "Coin flips:" for coins, "Sequence:" for other
    #: symbols, and nothing if there are inputs.
    start: str = Field("", max_length=100_000)
    #: One example, with `{y}` for the label, after `{x}` for the whole input or `{x1}`, `{x2}`, …
    #: for its coordinates. By default, ``"Input: {x}\nOutput: {y}\n\n"``, or ``" {y}"`` for
    #: symbols.
    example: str = Field(max_length=10_000)
    #: The name of each class or symbol, in order from 0. By default, their numbers, or `heads` and
    #: `tails` for coins.
    labels: tuple[Annotated[str, BeforeValidator(_as_text)], ...] = ()
    #: The text between the coordinates of `{x}`.
    separator: str = Field(", ", min_length=1, max_length=100)
    #: The prompts', filled in by planning.
    decimals: SkipJsonSchema[Natural] = 0

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        d, _, classes = signature = context.world.signature
        if d > MAX_DIMENSION or (classes or 0) > MAX_LABELS:
            raise ValueError(
                f"a language model reads up to {MAX_DIMENSION} coordinates and {MAX_LABELS} "
                f"classes, and the world has {signature}"
            )
        if "decimals" in values:
            raise BadKeyError("decimals", "is a key of the prompts, since all predictors share it")
        usual = _usual_words(signature, context.world.memory)
        return usual | values | {"decimals": context.prompts.decimals or 0}

    @model_validator(mode="after")
    def _check_against_world(self, info: Any) -> Self:
        if info.context:
            self._check_example(info.context.world.signature.d)
            self._check_labels(info.context.world.signature.label_classes or 0)
        return self

    def _check_example(self, d: int) -> None:
        if self.example.count(_LABEL) != 1:
            raise BadKeyError("example", "must hold {y} once, where the label goes")
        question, ending = self.example.split(_LABEL)
        if _INPUT.search(ending):
            raise BadKeyError(
                "example", "an input must stand before {y}, which is predicted from it"
            )
        named, wanted = set(_INPUT.findall(question)), {str(i + 1) for i in range(d)}
        for number in sorted(named - wanted - ({""} if d else set())):
            has = f"its inputs have {d} coordinates" if d else "it has no inputs"
            raise BadKeyError("example", f"this world has no {{x{number}}}: {has}")
        if "" not in named and (missing := wanted - named):
            first = min(missing, key=int)
            raise BadKeyError("example", f"must show the input: it lacks {{x}}, or {{x{first}}}")
        if d and not re.match(r"[^\w-]", self.after_label):
            raise BadKeyError("example", "needs a space, a comma or a new line after {y}")
        if not (self.start + question).strip(" "):
            raise BadKeyError("start", "is empty, so the model has nothing to read at k = 0")

    def _check_labels(self, classes: int) -> None:
        if len(self.labels) != classes:
            has = f"{classes} classes" if classes else "real labels"
            raise BadKeyError("labels", f"has {len(self.labels)} names, but the world has {has}")
        names = [name.strip() for name in self.labels]
        if not all(names) or len(set(names)) < classes:
            raise BadKeyError("labels", "the names must differ, and none may be blank")
        if one_begins_another(self.labels) and not self.after_label.strip(" "):
            raise BadKeyError(
                "labels",
                "one begins another, so put a comma or a new line after {y} in the example",
            )

    @property
    def after_label(self) -> str:
        """The words from a label to the next example's first value."""
        question, ending = self.example.split(_LABEL)
        return ending + _INPUT.split(question)[0]

    @property
    def continuations(self) -> list[str]:
        """What the model may write for each class. A name that begins another needs its end."""
        end = re.match(r"(?s) *.?", self.after_label) if one_begins_another(self.labels) else None
        return [label + (end[0] if end else "") for label in self.labels]

    def prompts(self, x: Array, y: Array, ks: Sequence[int]) -> Iterator[str]:
        """One sequence's text at each of `ks`."""
        (question, ending), text, wanted = self.example.split(_LABEL), self.start, set(ks)
        for k in range(ks[-1] + 1):
            text += self._with_input(question, x[k])
            if k in wanted:
                yield text
            if k < ks[-1]:
                text += (self.labels[int(y[k])] if self.labels else self._number(y[k])) + ending

    def _with_input(self, question: str, x: Array) -> str:
        values = [self._number(value) for value in x]
        return _INPUT.sub(
            lambda field: values[int(field[1]) - 1] if field[1] else self.separator.join(values),
            question,
        )

    def _number(self, value: Any) -> str:
        return f"{value:z.{self.decimals}f}"


def _usual_words(signature: Signature, memory: int) -> dict[str, Any]:
    classes = signature.label_classes or 0
    labels = [f"{label:0{len(str(classes - 1))}}" for label in range(classes)]
    if signature.d:
        return {"example": "Input: {x}\nOutput: {y}\n\n", "labels": labels}
    if classes == 2 and not memory:
        return {"start": "Coin flips:", "example": " {y}", "labels": ["heads", "tails"]}
    return {"start": "Sequence:", "example": " {y}", "labels": labels}


def _example_alone(given: Any) -> Any:
    return given if isinstance(given, Mapping | Template) else {"example": given}


AnyTemplate = Annotated[
    Template, BeforeValidator(_example_alone, json_schema_input_type=str | Template)
]
