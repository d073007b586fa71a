"""The JSON Schema of a study file, which pydantic derives from the specs that validate it.

It knows keys and types, with shorthand, fractions, values by scale and sweeps. What depends on
other values, such as dimensions and which keys are required, is left to planning.
"""

from inspect import ismethod
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from dualicl.core import spec
from dualicl.core.context import SCALES
from dualicl.core.loader import kind_class, kinds
from dualicl.plan.experiment import ExperimentFile
from dualicl.plan.study import StudyFile
from dualicl.plan.variation import SWEEPABLE

Schema = dict[str, Any]
FAMILIES = ("worlds", "prompts", "predictors", "metrics", "bounds", "figures", "claims")
#: A field of one of these base classes takes any kind of the family.
_BASES = {
    "World": "worlds",
    "PromptSource": "prompts",
    "Predictor": "predictors",
    "Claim": "claims",
}
_DECIMAL = r"\s*[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"
#: Editors know draft 7 best, and a limit set after a validator keeps pydantic's own name.
_DRAFT_7 = {"prefixItems": "items", "ge": "minimum", "le": "maximum"}
#: Validators that accept no more than the type that they guard.
_STRICT = (spec.parse_number, spec.parse_integer, spec.NonEmpty.func)


def study_schema() -> Schema:
    models: list[Any] = [StudyFile, ExperimentFile]
    models += [kind_class(family, kind) for family in FAMILIES for kind in kinds(family)]
    found, shared = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/definitions/{model}",
        schema_generator=_AsWritten,
    )
    refs, definitions = {model: ref for (model, _), ref in found.items()}, shared["$defs"]
    definitions |= {family: _family(family, refs) for family in FAMILIES}
    definitions |= {base: _ref(family) for base, family in _BASES.items()}
    experiment = definitions["ExperimentFile"]["properties"] | {
        "world": _scaled(_ref("worlds")),
        "prompts": _scaled(_ref("prompts")),
        **{key: _scaled(_one_or_many(_ref(key))) for key in ("metrics", "bounds")},
        **{key: _named(_entry(key)) for key in ("predictors", "figures", "claims")},
        "sweep": _scaled(
            _named(_scaled({"type": "array", "minItems": 1}))
            | {"propertyNames": {"pattern": rf"^({'|'.join(SWEEPABLE)})(\.|$)"}}
        ),
    }
    # A key left empty counts as absent.
    definitions["ExperimentFile"]["properties"] = {k: _or_null(v) for k, v in experiment.items()}
    root = definitions.pop("StudyFile")
    root["properties"]["experiments"] = _named(_entry("ExperimentFile"))
    root["properties"]["include"] = _one_or_many({"type": "string"})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **root,
        "title": "dualicl study",
        "anyOf": [{"required": ["experiments"]}, {"required": ["include"]}],
        "definitions": definitions,
    }


class _AsWritten(GenerateJsonSchema):
    """Widens each type to the ways in which a study may write it."""

    def generate_inner(self, schema: Any) -> Schema:
        return {_DRAFT_7.get(key, key): v for key, v in super().generate_inner(schema).items()}

    def int_schema(self, schema: Any) -> Schema:
        return _or_fraction(super().int_schema(schema))

    def float_schema(self, schema: Any) -> Schema:
        return _or_fraction(super().float_schema(schema))

    def dict_schema(self, schema: Any) -> Schema:
        return _named(_scaled(self.generate_inner(schema["values_schema"])))

    def function_before_schema(self, schema: Any) -> Schema:
        """What a validator takes: as it declares, a kind, one item for a list, or anything."""
        found, function = super().function_before_schema(schema), schema["function"]["function"]
        if function in _STRICT or ismethod(function) or "json_schema_input_schema" in schema:
            return found
        if self.resolve_ref_schema(found).get("title") in _BASES:
            return found
        return _one_or_many(found["items"]) if found.get("type") == "array" else {}

    def model_schema(self, schema: Any) -> Schema:
        found, model = super().model_schema(schema), schema["cls"]
        keys = {key: _scaled(value) for key, value in found["properties"].items()}
        if model.shorthand:
            short = self.generate_inner(model.shorthand.__pydantic_core_schema__)
            keys |= self.resolve_ref_schema(short)["properties"]
        found.pop("required", None)
        return found | {"properties": keys}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _family(name: str, refs: dict[Any, Schema]) -> Schema:
    """A kind's bare name, or its keys."""
    names = {"enum": list(kinds(name))}
    cases = [
        {
            "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
            "then": refs[kind_class(name, kind)],
        }
        for kind in kinds(name)
    ]
    keys = {"type": "object", "properties": {"kind": _scaled(names)}, "allOf": cases}
    return {"if": {"type": "string"}, "then": names, "else": keys}


def _entry(family: str) -> Schema:
    """A kind or an experiment, or one for each scale, where null leaves the entry out."""
    return {"not": {"type": "null"}, **_scaled(_or_null(_ref(family)))}


def _scaled(value: Schema) -> Schema:
    """`value`, or ``{smoke: value, laptop: value}``."""
    by_scale = {"type": "object", "minProperties": 1, "propertyNames": {"enum": list(SCALES)}}
    shown = {"default": value["default"]} if value.get("default") else {}
    return {"if": by_scale, "then": {"additionalProperties": value}, "else": value, **shown}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _named(entry: Schema) -> Schema:
    return {"type": "object", "additionalProperties": entry}


def _one_or_many(entry: Schema) -> Schema:
    return {"if": {"type": "array"}, "then": {"items": entry}, "else": entry}


def _or_null(value: Schema) -> Schema:
    return {"if": {"type": "null"}, "else": value}


def _or_fraction(number: Schema) -> Schema:
    return number | {"type": [number["type"], "string"], "pattern": f"^{_DECIMAL}(/{_DECIMAL})?$"}
