"""The token world of Lin & Lee's Appendix I.2.2: y = x + w modulo the number of classes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Natural, NonEmpty, NonNegative
from dualicl.worlds.base import Weights, World, as_shares, check_one_per_group, with_equal_weights

MAX_CLASSES = 256
Residues = Annotated[tuple[Natural, ...], NonEmpty]


class DiscreteMixture(World):
    """Group m has the offset ``w[m]``, and a task's favourite token is usually ``mu[m]``.

    As in the paper, each sigma is the probability of *each* class other than the centre: of a
    task's mu about its group's, of x about mu, and of y about x + w.
    """

    kind: Literal["discrete_mixture"] = "discrete_mixture"
    #: The number of tokens, C. They are the residues 0 to C - 1.
    classes: Count = Field(ge=2, le=MAX_CLASSES)
    #: Each group's favourite input token.
    mu: Residues
    #: Each group's offset, which has no spread.
    w: Residues
    #: The groups' probabilities, which must sum to 1. By default, equal.
    weights: Weights = ()
    #: The probability of each token other than its group's as a task's mu; at most 1/(C - 1).
    sigma_mu: NonNegative
    #: The probability of each token other than mu as x. `bayes` needs it above 0 and below 1/(C -
    #: 1).
    sigma_x: NonNegative
    #: The probability of each token other than x + w as y, with the same limits as `sigma_x`.
    sigma_y: NonNegative

    @classmethod
    def expand(cls, values: dict[str, Any], short: None, context: Any) -> dict[str, Any]:
        return with_equal_weights(values, "mu")

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        check_one_per_group(self.groups, w=self.w, weights=self.weights)
        others = self.classes - 1
        for key in ("mu", "w"):
            if (largest := max(getattr(self, key))) > others:
                raise BadKeyError(key, f"has {largest}, but residues run from 0 to {others}")
        for key in ("sigma_mu", "sigma_x", "sigma_y"):
            if getattr(self, key) > 1 / others:
                raise BadKeyError(
                    key, f"is the probability of each other class, so it is at most 1/{others}"
                )
        return self

    @property
    def groups(self) -> int:
        return len(self.mu)

    @property
    def shares(self) -> Floats:
        return as_shares(self.weights)

    @property
    def signature(self) -> Signature:
        return Signature(1, self.classes, self.classes)

    def noise(self, sigma: float) -> tuple[float, ...]:
        """The probabilities of adding 0, 1, ... to a centre."""
        others = self.classes - 1
        return (max(0.0, 1 - others * sigma), *[sigma] * others)

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        def scattered(centre: Array, sigma: float, *shape: int) -> Array:
            return (centre + draws.categorical(self.noise(sigma), *shape)) % self.classes

        group = draws.categorical(self.weights, count)
        centres = draws.xp.asarray(draws.constant((self.mu, self.w)), dtype=draws.xp.int64)
        mu = scattered(centres[0][group], self.sigma_mu, count)
        x = scattered(mu[:, None], self.sigma_x, count, length)
        clean = (x + centres[1][group][:, None]) % self.classes
        return Sample(x[..., None], scattered(clean, self.sigma_y, count, length), clean)

    def group_labels(self, group: int, x: Array) -> Array:
        return (x[0] + self.w[group - 1]) % self.classes
