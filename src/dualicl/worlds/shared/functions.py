"""What the function classes of Garg et al. share: x ~ N(0, I), and y = f(x) plus noise."""

from collections.abc import Callable
from typing import ClassVar

from pydantic import Field

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Sample, Signature
from dualicl.core.spec import Count, NonNegative
from dualicl.worlds.base import World

MAX_DIMENSION = 128

#: One function per prompt: from (prompts, n, d) inputs to (prompts, n) clean labels.
Functions = Callable[[Array], Array]


class FunctionClass(World):
    #: The dimension of the inputs, which are x ~ N(0, I).
    d: Count = Field(le=MAX_DIMENSION)
    #: The standard deviation of the labels' noise.
    sigma_y: NonNegative = 0.0
    #: f(cx) = c^degree f(x) for c > 0.
    degree: ClassVar[int] = 1

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    @property
    def label_variance(self) -> float:
        """E f(x)²: the risk of always predicting 0, by which errors are normalised."""
        raise NotImplementedError

    def sample_functions(self, draws: Draws, count: int, live: int) -> Functions:
        """`count` functions, for inputs that are zero past their first `live` coordinates."""
        raise NotImplementedError

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        return self.sample_live(draws, count, length, self.d)

    def sample_live(self, draws: Draws, count: int, length: int, live: int) -> Sample:
        functions = self.sample_functions(draws, count, live)
        x = draws.normal(count, length, self.d)
        x[..., live:] = 0
        clean = functions(x)
        y = clean + self.sigma_y * draws.normal(count, length) if self.sigma_y else clean
        return Sample(x, y, clean)
