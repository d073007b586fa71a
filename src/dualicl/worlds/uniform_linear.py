"""von Oswald et al.'s world: noiseless linear functions of inputs that are uniform in a cube."""

from typing import Literal

from pydantic import Field

from dualicl.core.draws import Draws
from dualicl.core.records import Sample, Signature
from dualicl.core.spec import Count, Positive
from dualicl.worlds.base import World
from dualicl.worlds.shared.functions import MAX_DIMENSION


class UniformLinear(World):
    """y = w·x, with w ~ N(0, sigma_w² I) and each coordinate of x uniform on ±half_width."""

    kind: Literal["uniform_linear"] = "uniform_linear"
    #: The dimension of the inputs.
    d: Count = Field(le=MAX_DIMENSION)
    #: Half the side of the cube.
    half_width: Positive = 0.5
    #: The standard deviation of each coordinate of w.
    sigma_w: Positive = 1.0

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        w = self.sigma_w * draws.normal(count, self.d, 1)
        x = self.half_width * (2 * draws.uniform(count, length, self.d) - 1)
        y = (x @ w)[..., 0]
        return Sample(x, y, y)
