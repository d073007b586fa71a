"""What a world's posterior may offer beyond its prediction.

A file of this folder has ``check(world)``, ``predictor(world, seed)`` and ``offers(world)``. The
last lists the classes of its predictions and of the `posterior` that they carry, from whose bases
planning reads which metrics and predictors apply.
"""

from typing import Protocol, runtime_checkable

from dualicl.core.prediction import Prediction
from dualicl.core.records import Floats


class MixturePosterior:
    """The posterior of a block of prompts, in a world whose tasks come in groups.

    It can hold back either mechanism: the re-weighting of groups, or their shifting.
    """

    weights: Floats  # (groups, prompts)

    def reweighting_only(self) -> Prediction:
        """With the posterior's weights on the prior's groups."""
        raise NotImplementedError

    def shifting_only(self) -> Prediction:
        """With the prior's weights on the posterior's groups."""
        raise NotImplementedError


@runtime_checkable
class DiagnosableWorld(Protocol):
    """What the diagnosis needs to know of a mixture before it has any prompts."""

    @property
    def shares(self) -> Floats:
        """The groups' prior weights."""

    @property
    def shifting_rate(self) -> float:
        """Roughly, one over the number of examples that shift a group half way; or 0."""

    @property
    def work_per_answer(self) -> float:
        """Roughly, the operations of one posterior."""
