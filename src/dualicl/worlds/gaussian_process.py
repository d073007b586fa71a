"""Functions drawn from a Gaussian process, or from a mixture of those with other lengthscales."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from dualicl.core.draws import Draws
from dualicl.core.errors import JobError
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, NonEmpty, Positive, nesting
from dualicl.worlds.base import Weights, World, as_shares, with_equal_weights
from dualicl.worlds.shared.functions import MAX_DIMENSION

MAX_GROUPS, MAX_LENGTH = 64, 4096
#: Times the length, on the diagonal: it keeps a smooth kernel's matrix positive in float64.
JITTER = 2e-15
#: Its square is over ten times the largest jitter.
LEAST_NOISE = 1e-5
#: Entries of the kernel matrices that are held at a time.
CHUNK_VALUES = 500_000


def _one_or_more(given: Any) -> Any:
    return given if nesting(given) else [given]


Lengthscales = Annotated[
    tuple[Positive, ...], Field(max_length=MAX_GROUPS), NonEmpty, BeforeValidator(_one_or_more)
]


class GaussianProcess(World):
    """x ~ N(0, I), and f has the mean 0 and the variance 1. Each lengthscale is a group. A sequence
    has at most 4,096 examples.
    """

    kind: Literal["gaussian_process"] = "gaussian_process"
    samples_on_device = False
    #: The dimension of the inputs.
    d: Count = Field(le=MAX_DIMENSION)
    #: One number, or one for each group.
    lengthscale: Lengthscales = (1.0,)
    #: The groups' probabilities, which must sum to 1. By default, equal.
    weights: Weights = ()
    #: With r the distance over the lengthscale, `rbf` is exp(-r²/2). The others are Matérn's, of
    #: smoothness 1/2, 3/2 and 5/2.
    kernel: Literal["rbf", "matern_12", "matern_32", "matern_52"] = "rbf"
    #: The standard deviation of the labels' noise.
    sigma_y: Positive = Field(0.1, ge=LEAST_NOISE)

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        values["lengthscale"] = _one_or_more(values.get("lengthscale", 1))
        return with_equal_weights(values, "lengthscale")

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if len(self.weights) != self.groups:
            cause = f"has {len(self.weights)} entries, but lengthscale has {self.groups}"
            raise BadKeyError("weights", cause)
        return self

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    @property
    def groups(self) -> int:
        return len(self.lengthscale)

    @property
    def shares(self) -> Floats:
        return as_shares(self.weights)

    def changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        keys = super().changed(changes)
        keeps_groups = len(_one_or_more(keys["lengthscale"])) == self.groups
        return keys if keeps_groups or "weights" in changes else keys | {"weights": None}

    def group_labels(self, group: int, x: Array) -> Array:
        return np.zeros(x.shape[1])

    def factors(
        self, x: Floats, lengthscales: Floats, noise: float
    ) -> Iterator[tuple[slice, Floats]]:
        """For a few prompts at a time: the Cholesky factors of their labels' covariances."""
        count, length, _ = x.shape
        if length > MAX_LENGTH:
            raise JobError(
                f"{length:,} examples are past a gaussian_process's limit of {MAX_LENGTH:,}"
            )
        size = max(1, CHUNK_VALUES // length**2)
        for chunk in (slice(start, start + size) for start in range(0, count, size)):
            # By differences, since inner products would lose the digits of near neighbours.
            squares = sum(
                (each[:, :, None] - each[:, None]) ** 2 for each in x[chunk].transpose(2, 0, 1)
            )
            covariances = self._kernel(squares / lengthscales[chunk, None, None] ** 2)
            yield (
                chunk,
                np.linalg.cholesky(covariances + (noise**2 or JITTER * length) * np.eye(length)),
            )

    def _kernel(self, squares: Floats) -> Floats:
        if self.kernel == "rbf":
            return np.exp(-squares / 2)
        order = int(self.kernel[-2])
        r = np.sqrt(order * squares)
        return (1 + r * (order > 1) + r**2 / 3 * (order > 3)) * np.exp(-r)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        lengthscales = np.array(self.lengthscale)[draws.categorical(self.weights, count)]
        x, clean = draws.normal(count, length, self.d), draws.normal(count, length)
        for chunk, factor in self.factors(x, lengthscales, 0.0):
            clean[chunk] = (factor @ clean[chunk, :, None])[..., 0]
        return Sample(x, clean + self.sigma_y * draws.normal(count, length), clean)
