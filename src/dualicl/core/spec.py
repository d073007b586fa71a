"""The base of every parameter model, and the value types that study files use.

Values are made canonical here (``1/16``, ``0.0625`` and ``6.25e-2`` become one float), because
cache keys are hashes of validated parameters.
"""

import math
import numbers
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_MAGNITUDE = 1e15


class BadKeyError(ValueError):
    """A validation failure that belongs to one key of a model rather than to the whole of it."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}" if key else cause)
        self.key = key
        self.cause = cause


def suggest(word: object, choices: Any) -> str:
    """End an error message with the nearest choice, or with all of them if none is near."""
    names = sorted(str(choice) for choice in choices)
    lowered = {name.lower(): name for name in names}
    for nearest in get_close_matches(str(word).lower(), lowered, n=1):
        return f"did you mean '{lowered[nearest]}'?"
    return f"choose from: {', '.join(names)}"


def parse_number(value: object) -> float:
    """Read a finite number, given as a number or as text such as ``1e-5`` or ``1/16``."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise ValueError(f"expected a number, got {'nothing' if value is None else repr(value)}")
    try:
        if isinstance(value, str) and "/" in value:
            top, bottom = value.split("/")
            number = float(top) / float(bottom)
        else:
            number = float(value)
    except (ValueError, ArithmeticError):
        raise ValueError(f"expected a number such as 0.25, 1e-5 or 1/16, got {value!r}") from None
    if not math.isfinite(number):
        raise ValueError(f"must be a finite number, got {number}")
    if abs(number) > MAX_MAGNITUDE:
        raise ValueError(f"{number:g} is past the limit of {MAX_MAGNITUDE:g}")
    return number + 0.0  # -0.0 and 0.0 must share a key


def parse_integer(value: object) -> int:
    number = parse_number(value)
    if not number.is_integer():
        raise ValueError(f"expected a whole number, got {value!r}")
    return int(number)


def nesting(value: Any) -> int:
    """How deep its lists go, by their first entries; 0 for a number."""
    if isinstance(value, list | tuple):
        return 1 + (nesting(value[0]) if value else 0)
    return getattr(value, "ndim", 0)


def _listed(value: object) -> object:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple | range):
        raise ValueError(f"expected a list, got {value!r}")
    if len(value) == 0:
        raise ValueError("the list is empty")
    return value


def _not_tiny(number: float) -> float:
    if number < 1 / MAX_MAGNITUDE:
        raise ValueError(f"{number:g} is below the limit of {1 / MAX_MAGNITUDE:g}")
    return number


def _rectangular(rows: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"rows are ragged: row 1 has length {len(rows[0])} but row {number} has {len(row)}"
            )
    return rows


Number = Annotated[float, BeforeValidator(parse_number)]
NonNegative = Annotated[float, Field(ge=0), BeforeValidator(parse_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(parse_number), AfterValidator(_not_tiny)]
Natural = Annotated[int, Field(ge=0), BeforeValidator(parse_integer)]
# Not ge=1, which would silently replace the stricter `ge` of a field.
Count = Annotated[int, Field(gt=0), BeforeValidator(parse_integer)]
NonEmpty = BeforeValidator(_listed)
Vector = Annotated[tuple[Number, ...], NonEmpty]
Matrix = Annotated[tuple[Vector, ...], NonEmpty, AfterValidator(_rectangular)]


class Unkeyed:
    """Marks a field that cannot change a job's result, and so stays out of its cache key."""


class Spec(BaseModel):
    """Frozen, validated parameters that refuse unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, use_attribute_docstrings=False
    )

    #: Keys that `expand` rewrites into the model's own fields.
    shorthand: ClassVar[type["Spec"] | None] = None

    @classmethod
    def expand(cls, values: dict[str, Any], short: Any, context: Any) -> dict[str, Any]:
        """Replace shorthand and fill the defaults that depend on the rest of the study.

        `context` is None outside planning, where a study is not at hand.
        """
        return values

    @model_validator(mode="before")
    @classmethod
    def _check_keys_and_expand(cls, given: Any, info: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, Mapping):
            raise ValueError(f"expected keys and values, got {given!r}")
        short_keys = set(cls.shorthand.model_fields) if cls.shorthand else set()
        known = short_keys | set(cls.model_fields)
        for key in given:
            if key not in known:
                raise BadKeyError(str(key), f"unknown key; {suggest(key, known)}")
        short = None
        if cls.shorthand:
            short = cls.shorthand.model_validate({k: given[k] for k in short_keys & set(given)})
        values = {key: value for key, value in given.items() if key not in short_keys}
        return cls.expand(values, short, info.context)

    def modules(self) -> tuple[str, ...]:
        """The modules that this spec runs by name, which import statements do not reveal."""
        return ()


def plain(value: Any, *left_out: type) -> Any:
    """Turn specs, at any depth, into JSON data, without the fields that bear a mark `left_out`."""
    if isinstance(value, Spec):
        value = {
            name: getattr(value, name)
            for name, field in type(value).model_fields.items()
            if not any(mark in field.metadata for mark in left_out)
        }
    if isinstance(value, Mapping):
        return {str(key): plain(item, *left_out) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, *left_out) for item in value]
    return value


def keyed(value: Any) -> Any:
    """The part of `value` that a cache key covers, as JSON data."""
    return plain(value, Unkeyed)


def specs_within(value: Any) -> Iterator[Spec]:
    """Every spec in `value`, at any depth."""
    if isinstance(value, Spec):
        yield value
        value = [getattr(value, name) for name in type(value).model_fields]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from specs_within(item)
