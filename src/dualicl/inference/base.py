"""What a world's posterior may offer beyond its prediction.

A file of this folder has ``check(world)`` and ``predictor(world, seed)``. If its predictions carry
a posterior, it names their class ``Posterior``, and planning reads from that class's bases which
metrics and predictors apply.
"""

from typing import Protocol

from dualicl.core.prediction import Prediction
from dualicl.core.records import Floats


class MixturePosterior:
    """The posterior of a block of prompts, in a world whose tasks come in groups."""

    weights: Floats  # (groups, prompts)


class TwoModes(MixturePosterior):
    """It can hold back either mechanism: the re-weighting of groups, or their shifting.

    Its file also has ``posteriors(world)``, which is like ``predictor`` but computes only what is
    then asked for. Its world is a `TwoModeWorld`.
    """

    def reweighting_only(self) -> Prediction:
        """With the posterior's weights on the prior's groups."""
        raise NotImplementedError

    def shifting_only(self) -> Prediction:
        """With the prior's weights on the posterior's groups."""
        raise NotImplementedError


class TwoModeWorld(Protocol):
    """What the diagnosis needs to know before it has any prompts."""

    @property
    def shares(self) -> Floats:
        """The groups' prior weights."""

    @property
    def shifting_rate(self) -> float:
        """Roughly, one over the number of examples that shift a group half way."""

    @property
    def work_per_answer(self) -> float:
        """Roughly, the operations of one posterior."""
