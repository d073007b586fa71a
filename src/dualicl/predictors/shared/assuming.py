"""Predictors that assume a world: the experiment's own, or a wrong prior."""

from typing import Any, Self

from pydantic import model_validator

from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError
from dualicl.predictors.base import Predictor
from dualicl.worlds.base import AnyWorld


class AssumesWorld(Predictor):
    #: The prior that it assumes: a whole world or, without a `kind`, only the keys in which it
    #: differs from the true one. By default, the experiment's.
    world: AnyWorld

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context is None:
            return values
        given = values.setdefault("world", context.world)
        if isinstance(given, dict) and "kind" not in given:
            values["world"] = context.world.changed(given)
        return values

    @model_validator(mode="after")
    def _check_signature(self, info: Any) -> Self:
        true = info.context and info.context.world
        if true and true.signature != self.world.signature:
            raise BadKeyError(
                "world", f"has {self.world.signature}, but the prompts have {true.signature}"
            )
        return self
