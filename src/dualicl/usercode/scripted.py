"""The keys that all kinds which run a user's function or class share."""

import copy
import inspect
import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, model_validator

from dualicl.core.spec import BadKeyError, Spec, suggest
from dualicl.core.switch import switched
from dualicl.results.selection import canonical, one_or_many
from dualicl.usercode.code import AnyCode
from dualicl.usercode.files import AnyFile


def _checked(arguments: dict[str, Any]) -> dict[str, Any]:
    for key, value in arguments.items():
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError):
            raise BadKeyError(key, "must be finite numbers, text, or lists of them") from None
    return arguments


def _keeping_floats(value: Any) -> Any:
    """As `canonical`, but 1.0 stays a float, from which torch makes another sort of tensor."""
    if isinstance(value, Mapping):
        return {key: _keeping_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_keeping_floats(item) for item in value]
    return value if isinstance(value, float) else canonical(value)


def _module_arguments(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"expected keys and values, got {given!r}")
    return _checked(_keeping_floats(switched(given or {})))


Arguments = Annotated[
    dict[str, Any], BeforeValidator(_module_arguments, json_schema_input_type=dict | None)
]
#: Files and folders that the code reads, such as its weights.
Depends = Annotated[tuple[AnyFile, ...], BeforeValidator(one_or_many)]


class Scripted(Spec):
    """Every key but `own_keys` is a keyword argument for the user's code."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": True})

    #: Your function or class.
    target: AnyCode
    #: Files or folders that your code reads where Python cannot see it, as a subprocess does.
    depends: Depends = ()
    #: Keyword arguments for your code. Any key that is not listed here is one too, and can be
    #: swept. Text such as ``1/16`` arrives as a number, and an unquoted ``no`` as false.
    parameters: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)

    own_keys: ClassVar[tuple[str, ...]] = ("kind", "target", "depends")
    #: Further fields, which planning fills in and a job's description then holds.
    filled_in: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _gather_parameters(cls, given: Any, info: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        nested = given.get("parameters") or {}
        if not isinstance(nested, Mapping):
            raise BadKeyError("parameters", f"expected keys and values, got {nested!r}")
        own = cls.own_keys + (cls.filled_in if info.context is None else ())
        loose = {key: given[key] for key in given if key not in (*own, "parameters")}
        parameters = _checked(canonical(switched({**nested, **loose})))
        return {key: given[key] for key in own if key in given} | {"parameters": parameters}

    @model_validator(mode="after")
    def _note_depends(self, info: Any) -> Self:
        if info.context and "depends" in self.model_fields_set and not isinstance(self.target, str):
            self.target.declare()
        return self

    def arguments(self) -> dict[str, Any]:
        """A copy, so that the user's code cannot change what a key was made from."""
        return copy.deepcopy(self.parameters)

    @property
    def target_name(self) -> str:
        return self.target.name.rpartition(".")[2].strip("<>")

    def check_call(self, signature: inspect.Signature | None, *positional: str) -> None:
        """Refuse keys that the code does not take, and the lack of those that it needs."""
        if signature is None:
            return
        try:
            signature.bind(*positional, **self.parameters)
        except TypeError as error:
            known = [*list(signature.parameters)[len(positional) :], *self.own_keys]
            takes_any = any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values())
            for key in self.parameters:
                if key not in known and not takes_any:
                    raise BadKeyError(key, f"unknown key; {suggest(key, known)}") from None
            call = ", ".join([*positional, *(f"{key}=..." for key in self.parameters)])
            raise ValueError(f"cannot call {self.target}({call}): {error}") from None
