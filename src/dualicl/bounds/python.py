"""A user's formula ``mine(world, prompts, k)``. The bound takes the function's name."""

import math
from functools import partial
from typing import Any, Literal, Self

from pydantic import model_validator

from dualicl.bounds.base import Bound
from dualicl.core.context import Context
from dualicl.core.spec import BadKeyError
from dualicl.usercode.code import UserCodeError
from dualicl.usercode.distributions import returned_array
from dualicl.usercode.scripted import Scripted
from dualicl.usercode.seeding import seeded


class Python(Bound, Scripted):
    """It gets the validated world and prompts, with their keys as attributes. It gives a number,
    or None or infinity where it does not apply.
    """

    kind: Literal["python"] = "python"
    #: What it bounds from above, as ``series.metric``. By default, `bayes.risk`, or
    #: `bayes.error_rate` for class labels.
    of: str

    own_keys = (*Scripted.own_keys, "of")

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        has_classes = context and context.world.signature.label_classes
        return {"of": "bayes.error_rate" if has_classes else "bayes.risk"} | values

    @model_validator(mode="after")
    def _check_arguments(self, info: Any) -> Self:
        if not (self.series and self.metric):
            raise BadKeyError("of", f"write {self.of!r} as series.metric")
        if info.context:
            self.check_call(self.target.signature, "world", "prompts", "k")
        return self

    @property
    def name(self) -> str:
        return self.target_name

    @property
    def series(self) -> str:
        return self.of.rpartition(".")[0]

    @property
    def metric(self) -> str:  # type: ignore[override]
        return self.of.rpartition(".")[2]

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Bound “{self.name}”"

    def values(self, world: Any, prompts: Any) -> dict[int, float | None]:
        with seeded(0):
            function = partial(self.target.load(), **self.arguments())
            with self.target.running():
                returned = {k: function(world, prompts, k) for k in prompts.k}
        return {k: None if v is None else self._number(v, k) for k, v in returned.items()}

    def _number(self, returned: object, k: int) -> float | None:
        value = returned_array(returned, f"what {self.target} returns")
        if (
            value.shape
            or value.dtype == bool
            or not value.astype(float).filled(math.nan) > -math.inf
        ):
            found = f"shape {value.shape}" if value.shape else returned
            raise UserCodeError(
                f"{self.target} returned {found} at k = {k}; it must give one number, or None "
                "where the bound does not apply"
            )
        return float(value) if value < math.inf else None
