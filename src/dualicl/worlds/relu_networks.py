"""Two-layer ReLU networks with Gaussian weights and no biases."""

from typing import Literal

from pydantic import Field

from dualicl.core.draws import Draws
from dualicl.core.spec import Count
from dualicl.worlds.shared.functions import FunctionClass, Functions

MAX_HIDDEN = 1024


class ReluNetworks(FunctionClass):
    """f(x) = √(2 / hidden) Σ_i v_i relu(u_i·x), so that labels have a linear function's size."""

    kind: Literal["relu_networks"] = "relu_networks"
    #: The number of hidden units.
    hidden: Count = Field(100, le=MAX_HIDDEN)

    @property
    def label_variance(self) -> float:
        return float(self.d)

    def sample_functions(self, draws: Draws, count: int, live: int) -> Functions:
        first = draws.normal(count, self.d, self.hidden)
        second = (2 / self.hidden) ** 0.5 * draws.normal(count, self.hidden, 1)
        return lambda x: ((x @ first).clip(min=0) @ second)[..., 0]
