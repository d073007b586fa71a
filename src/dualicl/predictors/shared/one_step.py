"""What the two forms of one batch step of gradient descent share: its start and its size."""

from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from dualicl.core.context import Context
from dualicl.core.draws import Draws, Stream
from dualicl.core.errors import JobError
from dualicl.core.records import Floats
from dualicl.core.spec import BadKeyError, Count, Positive, Vector
from dualicl.predictors.shared.regressor import Regressor
from dualicl.worlds.base import AnyWorld

SEARCH_BLOCK_VALUES = 1_000_000


class OneStep(Regressor):
    """w = start + size × Σ (y - start·x) x."""

    #: The learning rate. `searched` is, at each k, the rate with the least squared error on fresh
    #: tasks of `world`. By default, `searched`.
    rate: Annotated[
        Positive | None, BeforeValidator(lambda given: None if given == "searched" else given)
    ] = None
    #: `sum` is Σ error², as in Akyürek et al.; `half_mean` is Σ error² / 2k, as in von Oswald et
    #: al.
    loss: Literal["sum", "half_mean"] = "half_mean"
    #: The weights before the step, one for each coordinate. By default, zeros.
    start: Vector | None = None
    #: How many fresh tasks a searched rate is chosen on.
    search_tasks: Count = Field(20_000, ge=100, le=10**7)
    #: Where a searched rate's tasks come from; not with a given `rate`. By default, the
    #: experiment's.
    world: AnyWorld | None = None

    needs_examples = False  # at k = 0 its start answers

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Context | None) -> dict[str, Any]:
        if context and values.get("rate") in (None, "searched"):
            values.setdefault("world", context.world)
        return values

    @model_validator(mode="after")
    def _check_step(self, info: Any) -> Self:
        if (self.rate is None) == (self.world is None):
            raise BadKeyError("world", "is where a rate is searched; give one or the other")
        signature = info.context and info.context.world.signature
        if signature and self.world and self.world.signature != signature:
            raise BadKeyError(
                "world", f"has {self.world.signature}, but the prompts have {signature}"
            )
        if signature and self.start and len(self.start) != signature.d:
            raise BadKeyError("start", f"has {len(self.start)} entries, but d is {signature.d}")
        return self

    def first_weights(self, d: int) -> Floats:
        return np.array(self.start) if self.start else np.zeros(d)

    def step_size(self, k: int, seed: int) -> float:
        if k == 0:
            return 0.0
        if self.rate is None:
            return _search(self, k, seed)
        return 2 * self.rate if self.loss == "sum" else self.rate / k


@cache
def _search(step: OneStep, k: int, seed: int) -> float:
    """The test error is quadratic in the step's size, so the line search has a closed form."""
    world: Any = step.world
    d = world.signature.d
    start, block = step.first_weights(d), max(1, SEARCH_BLOCK_VALUES // ((k + 1) * d))
    slope = curvature = 0.0
    for first in range(0, step.search_tasks, block):
        draws = Draws(seed, Stream.EVALUATION, *b"line search", k, first)
        x, y, _ = world.sample(draws, min(block, step.search_tasks - first), k + 1)
        errors = y - x @ start
        change = np.vecdot(errors[:, :k], (x[:, :k] @ x[:, k, :, None])[..., 0])
        slope += change @ errors[:, k]
        curvature += change @ change
    if curvature == 0:
        raise JobError(f"no rate can be searched at k = {k}: a step changes no prediction")
    return slope / curvature
