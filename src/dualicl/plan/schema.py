"""The JSON Schema of a study file, derived from the specs that validate it.

It knows keys and types, with shorthand, fractions, values by scale and sweeps. What depends on
other values, such as dimensions and which keys are required, is left to planning.
"""

import types
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticUndefined, to_jsonable_python

from dualicl.core import spec
from dualicl.core.context import SCALES
from dualicl.core.loader import kind_class, kinds
from dualicl.core.spec import Spec
from dualicl.plan.experiment import ExperimentFile
from dualicl.plan.study import StudyFile
from dualicl.plan.variation import SWEEPABLE
from dualicl.predictors.base import Predictor
from dualicl.prompts.base import KRange, Ks
from dualicl.worlds.base import World

Schema = dict[str, Any]
_DECIMAL = r"\s*[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"
_FAMILY_OF = {World: "worlds", Predictor: "predictors"}
_LIMITS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum"}
_SIMPLE = {str: "string", bool: "boolean", type(None): "null"}
#: Validators that accept no more than the type that they guard.
_STRICT = (spec.parse_number, spec.parse_integer, spec.NonEmpty.func)


def study_schema() -> Schema:
    builder = _Builder()
    experiment = builder.model(
        ExperimentFile,
        world=builder.family("worlds"),
        prompts=builder.family("prompts"),
        predictors=builder.entries("predictors"),
        metrics=_one_or_many(builder.family("metrics")),
        bounds=_one_or_many(builder.family("bounds")),
        figures=builder.entries("figures"),
        claims=builder.entries("claims"),
        sweep=_named(builder.scaled({"type": "array", "minItems": 1}))
        | {"propertyNames": {"pattern": rf"^({'|'.join(SWEEPABLE)})(\.|$)"}},
    )
    for key, value in experiment["properties"].items():  # a key left empty counts as absent
        experiment["properties"][key] = {"if": {"type": "null"}, "else": value}
    root = builder.model(StudyFile, experiments=_named(experiment))
    root["properties"]["include"] = _one_or_many({"type": "string"})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "dualicl study",
        **root,
        "anyOf": [{"required": ["experiments"]}, {"required": ["include"]}],
        "definitions": builder.definitions,
    }


def _named(entry: Schema) -> Schema:
    return {"type": "object", "additionalProperties": entry}


def _one_or_many(entry: Schema) -> Schema:
    return {"if": {"type": "array"}, "then": {"items": entry}, "else": entry}


class _Builder:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}
        self.shared: dict[str, str] = {}

    def scaled(self, value: Schema) -> Schema:
        """`value`, or ``{smoke: value, laptop: value}``. Equal ones are defined once."""
        name = self.shared.setdefault(repr(value), f"value{len(self.shared)}")
        self.definitions[name] = {
            "if": {"type": "object", "minProperties": 1, "propertyNames": {"enum": list(SCALES)}},
            "then": {"additionalProperties": value},
            "else": value,
        }
        return {"$ref": f"#/definitions/{name}"}

    def entries(self, family: str) -> Schema:
        """Name -> kind, or values by scale, where null leaves the entry out."""
        entry = self.family(family)
        nullable = self.scaled({"if": {"type": "null"}, "else": entry})
        return _named({"not": {"type": "null"}, "allOf": [nullable]})

    def family(self, name: str) -> Schema:
        """A kind's bare name, or its keys."""
        if name not in self.definitions:
            self.definitions[name] = {}  # a kind may hold another of its own family
            names = {"enum": list(kinds(name))}
            self.definitions[name] = {
                "if": {"type": "string"},
                "then": names,
                "else": {
                    "type": "object",
                    "properties": {"kind": self.scaled(names)},
                    "allOf": [
                        {
                            "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                            "then": self.model(kind_class(name, kind), kind={}),
                        }
                        for kind in kinds(name)
                    ],
                },
            }
        return {"$ref": f"#/definitions/{name}"}

    def model(self, model: type[Spec], /, **special: Schema) -> Schema:
        properties = {}
        fields = model.model_fields | (model.shorthand.model_fields if model.shorthand else {})
        for name, field in fields.items():
            if any(isinstance(note, SkipJsonSchema) for note in field.metadata):  # type: ignore[misc]
                continue
            value = special[name] if name in special else self.of(field.annotation, field.metadata)
            properties[name] = {"allOf": [self.scaled(value)]}
            if field.default not in (PydanticUndefined, None, (), {}):
                properties[name]["default"] = to_jsonable_python(field.default)
        extra: Any = model.model_config.get("json_schema_extra") or {}
        about = {"description": model.__doc__.partition("\n")[0]} if model.__doc__ else {}
        closed = {"type": "object", "properties": properties, "additionalProperties": False}
        return about | closed | extra

    def of(self, annotation: Any, notes: list[Any]) -> Schema:
        if get_origin(annotation) is Annotated:
            annotation, *inner = get_args(annotation)
            notes = [*inner, *notes]
        notes = [part for note in notes for part in getattr(note, "metadata", [note])]
        if isinstance(annotation, type) and annotation in _FAMILY_OF:
            return self.family(_FAMILY_OF[annotation])
        schema = self.of_type(annotation)
        if annotation in (int, float):
            schema |= {_LIMITS[k]: getattr(n, k) for k in _LIMITS for n in notes if hasattr(n, k)}
        for note in notes:
            if isinstance(note, BeforeValidator) and note.func not in _STRICT:
                schema = self.widened(schema, note)
        return schema

    def widened(self, schema: Schema, validator: BeforeValidator) -> Schema:
        """What a validator takes in place of `schema`: as it declares, or one item for a list."""
        if validator.json_schema_input_type is not PydanticUndefined:
            return self.of(validator.json_schema_input_type, [])
        if schema.get("type") != "array":
            return {}
        alone = schema["items"]
        if validator in get_args(Ks):
            alone = {"if": {"type": "object"}, "then": self.model(KRange), "else": alone}
        return {"if": {"type": "array"}, "then": schema, "else": alone}

    def of_type(self, annotation: Any) -> Schema:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation in (int, float):
            kind = "integer" if annotation is int else "number"
            return {"type": [kind, "string"], "pattern": f"^{_DECIMAL}(/{_DECIMAL})?$"}
        if annotation in _SIMPLE:
            return {"type": _SIMPLE[annotation]}
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin in (Union, types.UnionType):
            return {"anyOf": [self.of(argument, []) for argument in arguments]}
        if origin in (tuple, list):
            items = [self.of(argument, []) for argument in arguments if argument is not ...]
            return {"type": "array", "items": items[0] if len(items) == 1 else items}
        if origin is dict:
            return _named(self.scaled(self.of(arguments[1], [])))
        if isinstance(annotation, type) and issubclass(annotation, Spec):
            return self.model(annotation)
        return {}
