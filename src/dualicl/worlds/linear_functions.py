"""Linear functions with Gaussian weights, dense or sparse."""

import math
from typing import Literal, Self

from pydantic import model_validator

from dualicl.core.draws import Draws
from dualicl.core.spec import BadKeyError, Count, Positive
from dualicl.worlds.shared.functions import FunctionClass, Functions

#: Garg et al.'s 3 of 20 coordinates are within it.
MAX_SUPPORT_VALUES = 20_000


class LinearFunctions(FunctionClass):
    """f(x) = w·x with w ~ N(0, sigma_w² I), of which `sparsity` random coordinates are kept."""

    kind: Literal["linear_functions"] = "linear_functions"
    #: The standard deviation of each coordinate of w.
    sigma_w: Positive = 1.0
    #: How many coordinates of w are not zero. `bayes` sums over the supports, and is known while
    #: their number × (`sparsity` + 1)² is at most 20,000. By default, all.
    sparsity: Count | None = None

    @model_validator(mode="after")
    def _check_sparsity(self) -> Self:
        if self.sparsity and self.sparsity > self.d:
            raise BadKeyError("sparsity", f"is {self.sparsity}, but d is only {self.d}")
        return self

    @property
    def has_posterior(self) -> bool:
        return not self.is_sparse or self.support_values <= MAX_SUPPORT_VALUES

    @property
    def is_sparse(self) -> bool:
        return self.sparsity not in (None, self.d)

    @property
    def support_values(self) -> int:
        """About twice the numbers that the posterior of one prompt holds."""
        return math.comb(self.d, size := self.sparsity or self.d) * (size + 1) ** 2

    @property
    def label_variance(self) -> float:
        return (self.sparsity or self.d) * self.sigma_w**2

    def sample_functions(self, draws: Draws, count: int, live: int) -> Functions:
        w = self.sigma_w * draws.normal(count, self.d)
        if self.sparsity:
            ranks = draws.uniform(count, live).argsort(-1).argsort(-1)
            w[:, :live] *= ranks < self.sparsity
        return lambda x: (x @ w[:, :, None])[..., 0]
