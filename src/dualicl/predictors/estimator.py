"""Any class with ``fit(X, y)`` and ``predict(X)``, fitted afresh to each prompt at each k."""

import importlib
import os
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator
from pydantic.json_schema import SkipJsonSchema

from dualicl.core.context import Context
from dualicl.core.prediction import Distribution
from dualicl.core.records import Signature
from dualicl.core.setup import Setup
from dualicl.core.spec import BadKeyError, suggest
from dualicl.predictors.base import Predict, Predictor
from dualicl.results.selection import one_or_many
from dualicl.usercode.code import UserCode, signature_of, user_code
from dualicl.usercode.estimators import EstimatorPredictor, check_methods
from dualicl.usercode.imports import is_installed
from dualicl.usercode.scripted import Scripted


def _target(given: Any, info: Any) -> UserCode | str:
    is_library = isinstance(given, str) and not given.partition(":")[0].strip().endswith(".py")
    return given if is_library else user_code(given, info.context)


def library_class(target: str) -> Any:
    module, _, name = (part.strip() for part in target.partition(":"))
    if not all(part.isidentifier() for part in f"{module}.{name}".split(".")):
        raise ValueError(f"write it as module:Class or file.py:Class, not {target!r}")
    package = module.partition(".")[0]
    if (found := find_spec(package)) is None:
        raise ValueError(
            f"{package} is not installed; write a file of yours as {package}.py:{name}"
        )
    places = [found.origin] if found.origin else found.submodule_search_locations or []
    if not all(is_installed(Path(place)) for place in places):
        raise ValueError(f"{package} is no installed library; write its file.py:{name} instead")
    try:
        imported = importlib.import_module(module)
    except ImportError as error:
        raise ValueError(f"cannot import {module}: {error}") from None
    try:
        return reduce(getattr, name.split("."), imported)
    except AttributeError:
        names = [each for each in dir(imported) if each[0].isupper()]
        raise ValueError(f"{module} has no '{name}'; {suggest(name, names)}") from None


class Estimator(Predictor, Scripted):
    """Where it has too few examples, the labels so far answer for it: their mean, or 0, or each
    class's count plus one. That is so at k = 0, while all examples are of one class, and until a
    prompt's first fit that gives no ValueError or NaN.
    """

    kind: Literal["estimator"] = "estimator"
    #: A library's class, such as ``sklearn.linear_model:Ridge``, or yours, as ``file.py:Class``.
    target: Annotated[UserCode | str, BeforeValidator(_target, json_schema_input_type=str)]  # type: ignore[assignment]
    #: `distribution` asks ``predict`` for a real label's distribution.
    head: Literal["mean", "distribution"] = "mean"
    signature: SkipJsonSchema[Signature]

    own_keys = (*Scripted.own_keys, "head")
    filled_in = ("signature",)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        if not context.world.signature.d:
            raise ValueError(
                f"an estimator needs inputs, and a {context.world.kind} world has none"
            )
        # What a library reads is not traced, so a file that it is given is followed by its name.
        named = (Path(v).absolute() for v in values["parameters"].values() if _is_file(v))
        if files := list(map(str, named)) if isinstance(values.get("target"), str) else []:
            values["depends"] = [*one_or_many(values.get("depends", [])), *files]
        return values | {"signature": context.world.signature}

    @model_validator(mode="after")
    def _check_class(self, info: Any) -> Self:
        if info.context and isinstance(self.target, str):
            try:
                check_methods(self.target, kind := library_class(self.target))
            except ValueError as error:
                raise BadKeyError("target", str(error)) from None
            self.check_call(signature_of(kind))
        return self

    @property
    def runs_users_code(self) -> bool:
        return True

    @property
    def seconds_per_answer(self) -> float:
        return 1e-3

    @property
    def note(self) -> str:
        return str(self.target).rpartition(":")[2]

    def offers(self, interface: type) -> bool:
        gives_one = self.head == "distribution" or bool(self.signature.label_classes)
        return interface is Distribution and gives_one

    @property
    def how_to_get_a_distribution(self) -> str:
        return "An estimator gives one with head: distribution"

    @property
    def wants_likelihood_scores(self) -> bool:
        return self.head == "distribution"

    def build(self, setup: Setup) -> Predict:
        target, asked = self.target, (self.signature, self.head == "distribution", setup.seed)
        if isinstance(target, str):
            kind = library_class(target)
            return EstimatorPredictor(lambda: kind(**self.arguments()), target, *asked)
        own = target.load()
        self.check_call(signature_of(own))
        return EstimatorPredictor(
            lambda: own(**self.arguments()), str(target), *asked, target.running
        )


def _is_file(value: object) -> bool:
    return isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113 (any text may come)
