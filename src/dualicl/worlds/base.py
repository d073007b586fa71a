"""What every world offers."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from dualicl.core.draws import Draws
from dualicl.core.loader import kinds, load
from dualicl.core.modality import ModalityName
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, NonEmpty, NonNegative, Spec

#: In running text, the token that ends each example of a prompt.
DELIMITER = 0


class World(Spec):
    """A pretraining distribution: the joint distribution of tasks, inputs and labels."""

    kind: str
    #: Whether `sample` sticks to the `Draws` interface, so that it can run on a GPU.
    samples_on_device: ClassVar[bool] = True
    #: Whether a prompt's sufficient statistics can be drawn, and are all that its posterior reads.
    has_statistics: ClassVar[bool] = False
    #: Whether its labels are draws with no clean value behind them, as a Markov chain's are.
    is_scored_by_likelihood: ClassVar[bool] = False
    #: Whether its running text is tested on examples that have `DELIMITER` between them.
    has_delimiters: ClassVar[bool] = False
    modality: ClassVar[ModalityName] = "numbers"

    @property
    def signature(self) -> Signature:
        raise NotImplementedError

    @property
    def groups(self) -> int:
        """How many groups its tasks come in, if it is a mixture."""
        return 0

    @property
    def label_noise(self) -> float | None:
        """The standard deviation of a real label about its clean value, if there is just one."""
        sigma = getattr(self, "sigma_y", None)
        return sigma if isinstance(sigma, float) and self.signature.has_real_labels else None

    @property
    def memory(self) -> int:
        """On how many of the labels before it a label depends, once the task is known."""
        return 0

    @property
    def has_posterior(self) -> bool:
        """Whether the file of this kind's name in `inference` can serve it."""
        return self.kind in kinds("inference")

    def changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """This world's keys with some of them replaced, ready to be validated."""
        return {name: getattr(self, name) for name in type(self).model_fields} | changes

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        """`count` sequences of `length` examples, each from a task of its own."""
        raise NotImplementedError

    def sample_live(self, draws: Draws, count: int, length: int, live: int) -> Sample:
        """For a curriculum: as `sample`, with inputs zero past their first `live` coordinates."""
        raise NotImplementedError

    @property
    def has_live_dimensions(self) -> bool:
        return type(self).sample_live is not World.sample_live

    def group_labels(self, group: int, x: Array) -> Array:
        """The clean labels that the centre of `group` (from 1) gives to (d, prompts) inputs."""
        raise NotImplementedError


def _sums_to_one(weights: tuple[float, ...]) -> tuple[float, ...]:
    if abs(sum(weights) - 1) > 1e-6:
        raise ValueError(f"must sum to 1, not {sum(weights):.7g} (fractions such as 1/3 work)")
    return weights


def as_shares(weights: tuple[float, ...]) -> Floats:
    """Rescaled to sum to 1 exactly."""
    return np.array(weights) / sum(weights)


def with_equal_weights(values: dict[str, Any], rows_key: str) -> dict[str, Any]:
    """Default `weights` to one equal share for each entry of ``values[rows_key]``."""
    if values.get("weights") is not None:
        return values
    try:
        groups = max(len(values[rows_key]), 1)
    except (KeyError, TypeError):
        groups = 1  # that key's own validation names the fault
    return {**values, "weights": [1 / groups] * groups}


def check_one_per_group(groups: int, **entries: tuple[Any, ...]) -> None:
    for key, values in entries.items():
        if len(values) != groups:
            raise BadKeyError(key, f"has {len(values)} entries, but mu has {groups} groups")


Weights = Annotated[tuple[NonNegative, ...], NonEmpty, AfterValidator(_sums_to_one)]
AnyWorld = Annotated[
    World, BeforeValidator(lambda given, info: load("worlds", given, info.context))
]
