"""The non-linear world of Lin & Lee's Appendix I.2.1: y = v·tanh(Wx) + noise."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Matrix, NonEmpty, NonNegative, Positive
from dualicl.worlds.base import Weights, World, as_shares, check_one_per_group, with_equal_weights

MAX_DIMENSION = 64


class TanhMixture(World):
    """Group m has tasks whose mu, W and v are Gaussian about ``mu[m]``, ``W[m]`` and ``v[m]``. W
    has a row per hidden unit, and x ~ N(mu, sigma_x²). One group with no spread is a fixed task.
    """

    kind: Literal["tanh_mixture"] = "tanh_mixture"
    #: The centres of the inputs' mean, a row of length d for each group. d is at most 64.
    mu: Matrix
    #: The centres of the first layer, an h × d matrix for each group. The paper has h = d.
    W: Annotated[tuple[Matrix, ...], NonEmpty]
    #: The centres of the second layer, a row of length h for each group. h is at most 64.
    v: Matrix
    #: The groups' probabilities, which must sum to 1. By default, equal.
    weights: Weights = ()
    #: The standard deviation of each entry of a task's mu about its centre.
    sigma_mu: NonNegative
    #: The same for W. At 0, `bayes` is exact; otherwise it samples W.
    sigma_W: NonNegative
    #: The same for v. `bayes` needs it, and the entries of `v`, to be at most 10⁵ × `sigma_y`.
    sigma_v: NonNegative
    #: The standard deviation of an input about mu.
    sigma_x: Positive = 1.0
    #: The standard deviation of the labels' noise.
    sigma_y: Positive = 1.0

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        return with_equal_weights(values, "mu")

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        check_one_per_group(self.groups, W=self.W, v=self.v, weights=self.weights)
        for key, size in (("mu", self.d), ("v", self.hidden)):
            if size > MAX_DIMENSION:
                raise BadKeyError(key, f"is past the limit of {MAX_DIMENSION} dimensions")
        for number, matrix in enumerate(self.W, start=1):
            if (len(matrix), len(matrix[0])) != (self.hidden, self.d):
                raise BadKeyError(
                    "W",
                    f"matrix {number} is {len(matrix)} by {len(matrix[0])}, "
                    f"but v and mu need {self.hidden} by {self.d}",
                )
        return self

    @property
    def d(self) -> int:
        return len(self.mu[0])

    @property
    def hidden(self) -> int:
        return len(self.v[0])

    @property
    def groups(self) -> int:
        return len(self.mu)

    @property
    def shares(self) -> Floats:
        return as_shares(self.weights)

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        group = draws.categorical(self.weights, count)
        mu = draws.constant(self.mu)[group] + self.sigma_mu * draws.normal(count, self.d)
        W = draws.constant(self.W)[group] + self.sigma_W * draws.normal(count, self.hidden, self.d)
        v = draws.constant(self.v)[group] + self.sigma_v * draws.normal(count, self.hidden)
        x = mu[:, None] + self.sigma_x * draws.normal(count, length, self.d)
        clean = (draws.xp.tanh(x @ W.mT) @ v[:, :, None])[..., 0]
        return Sample(x, clean + self.sigma_y * draws.normal(count, length), clean)

    def group_labels(self, group: int, x: Array) -> Array:
        return np.array(self.v[group - 1]) @ np.tanh(np.array(self.W[group - 1]) @ x)
