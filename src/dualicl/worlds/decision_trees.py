"""Full binary trees that test the signs of random coordinates."""

from typing import Literal

from pydantic import Field

from dualicl.core.draws import Draws
from dualicl.core.records import Array
from dualicl.core.spec import Count
from dualicl.worlds.shared.functions import FunctionClass, Functions

MAX_DEPTH = 10


class DecisionTrees(FunctionClass):
    """Each inner node goes right if its coordinate is positive, and each leaf is N(0, 1)."""

    kind: Literal["decision_trees"] = "decision_trees"
    #: The number of tests between the root and a leaf.
    depth: Count = Field(4, le=MAX_DEPTH)
    degree = 0

    @property
    def label_variance(self) -> float:
        return 1.0

    def sample_functions(self, draws: Draws, count: int, live: int) -> Functions:
        # As in Garg et al., a node may test a coordinate that the curriculum still holds at zero.
        inner = 2**self.depth - 1
        tested = draws.categorical((1.0,) * self.d, count, inner)
        leaves = draws.normal(count, inner + 1)
        along = getattr(draws.xp, "take_along_dim", None) or draws.xp.take_along_axis

        def evaluate(x: Array) -> Array:
            # Numbered level by level: the children of node i are 2i + 1 and 2i + 2.
            node = draws.xp.zeros_like(x[..., 0], dtype=draws.xp.int64)
            for _ in range(self.depth):
                coordinate = along(tested, node, 1)
                node = 2 * node + 1 + (along(x, coordinate[..., None], 2)[..., 0] > 0)
            return along(leaves, node - inner, 1)

        return evaluate
