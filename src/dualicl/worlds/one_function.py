"""The control of Akyürek et al.'s probes: w is always all ones, so no example teaches anything."""

from typing import Literal

from dualicl.core.draws import Draws
from dualicl.worlds.shared.functions import FunctionClass, Functions


class OneFunction(FunctionClass):
    kind: Literal["one_function"] = "one_function"

    @property
    def label_variance(self) -> float:
        return self.d

    def sample_functions(self, draws: Draws, count: int, live: int) -> Functions:
        return lambda x: x.sum(-1)
