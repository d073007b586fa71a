"""Lin & Lee's world: noisy linear regression, with tasks (mu, w) from a Gaussian mixture."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Matrix, Natural, NonNegative, Positive, Spec
from dualicl.worlds.base import Weights, World, check_one_per_group, with_equal_weights
from dualicl.worlds.shared.arrangements import centres, random_pool

MAX_DIMENSION = 128
MAX_GROUPS = 4096
MAX_POOL_VALUES = 2**25
SIZED_ARRANGEMENTS = ("basis", "early_ascent")
Arrangement = Literal[
    "tetrahedron", "octahedron", "cube", "icosahedron", "dodecahedron", "basis", "early_ascent"
]


class Shorthand(Spec):
    arrangement: Arrangement | None = None
    d: Count | None = Field(None, le=MAX_DIMENSION)
    delta: NonNegative | None = None


class SampleNoises(Spec):
    sigma_x: Positive = 1.0
    sigma_y: Positive = 1.0


class Pool(Spec):
    """Equally likely groups with mu = 0 and w ~ N(0, I). A larger pool extends a smaller one."""

    size: Count
    d: Count = Field(le=MAX_DIMENSION)
    seed: Natural = 0

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.size * self.d > MAX_POOL_VALUES:
            raise BadKeyError(
                "size", f"is past the limit of {MAX_POOL_VALUES // self.d:,} in {self.d} dimensions"
            )
        return self


class LinearMixture(World):
    """Group m has weight ``weights[m]`` and tasks mu ~ N(mu[m], sigma_mu²), w ~ N(w[m], sigma_w²).

    A task's examples are x ~ N(mu, sigma_x²) and y ~ N(w·x, sigma_y²). `arrangement` (with `d`)
    stands for mu and w; `delta` for sigma_mu = √delta sigma_x and sigma_w = √delta sigma_y.
    With a `pool`, mu, w and weights stay empty, so that a million tasks cost a plan nothing:
    read `centres` and `shares` instead.

    >>> LinearMixture(arrangement="tetrahedron", delta=1 / 16).sigma_w
    0.25
    """

    kind: Literal["linear_mixture"] = "linear_mixture"
    has_statistics: ClassVar[bool] = True
    mu: Matrix = ()
    w: Matrix = ()
    weights: Weights = ()
    pool: Pool | None = None
    sigma_mu: NonNegative
    sigma_w: NonNegative
    sigma_x: Positive = 1.0
    sigma_y: Positive = 1.0

    shorthand = Shorthand

    @classmethod
    def expand(cls, values: dict[str, Any], short: Shorthand, context: Any) -> dict[str, Any]:
        implied: dict[str, tuple[str, Any]] = {}
        if short.arrangement in SIZED_ARRANGEMENTS and short.d is None:
            raise BadKeyError("d", f"missing; the {short.arrangement} arrangement needs it")
        if short.arrangement not in SIZED_ARRANGEMENTS and short.d is not None:
            raise BadKeyError("d", "goes only with the arrangements basis and early_ascent")
        if short.arrangement:
            mu, w = centres(short.arrangement, short.d or 3)
            implied |= {"mu": ("arrangement", mu), "w": ("arrangement", w)}
        if short.delta is not None:
            noises = SampleNoises(
                **{k: values[k] for k in SampleNoises.model_fields if k in values}
            )
            implied["sigma_mu"] = ("delta", short.delta**0.5 * noises.sigma_x)
            implied["sigma_w"] = ("delta", short.delta**0.5 * noises.sigma_y)
        for key, (source, value) in implied.items():
            if key in values:
                raise BadKeyError(key, f"'{source}' already sets it; give one or the other")
            values[key] = value
        if values.get("pool") is None:
            for key in ("mu", "w"):
                if key not in values:
                    raise BadKeyError(key, "missing; give mu and w, an arrangement or a pool")
            return with_equal_weights(values, "mu")
        for key in ("mu", "w", "weights"):
            given = values.pop(key, ())
            if not isinstance(given, list | tuple) or given:
                key = implied[key][0] if key in implied else key
                raise BadKeyError(key, "'pool' already sets the groups; give one or the other")
        return values

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.pool:
            return self
        check_one_per_group(self.groups, w=self.w, weights=self.weights)
        if len(self.w[0]) != self.d:
            raise BadKeyError("w", f"has dimension {len(self.w[0])}, but mu has {self.d}")
        if self.d > MAX_DIMENSION or self.groups > MAX_GROUPS:
            raise BadKeyError(
                "mu", f"is past the limit of {MAX_GROUPS} groups in {MAX_DIMENSION} dimensions"
            )
        return self

    @property
    def d(self) -> int:
        return self.pool.d if self.pool else len(self.mu[0])

    @property
    def groups(self) -> int:
        return self.pool.size if self.pool else len(self.mu)

    @property
    def centres(self) -> tuple[Floats, Floats]:
        """mu and w as (groups, d) arrays."""
        if self.pool:
            w = random_pool(self.pool.size, self.pool.d, self.pool.seed)
            return np.broadcast_to(0.0, w.shape), w
        return np.array(self.mu), np.array(self.w)

    @property
    def shares(self) -> Floats:
        """The groups' weights, rescaled to sum to 1."""
        if self.pool:
            return np.full(self.groups, 1 / self.groups)
        return np.array(self.weights) / sum(self.weights)

    @property
    def samples_on_device(self) -> bool:  # type: ignore[override]
        return self.pool is None

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    @property
    def delta_mu(self) -> float:
        return (self.sigma_mu / self.sigma_x) ** 2

    @property
    def delta_w(self) -> float:
        return (self.sigma_w / self.sigma_y) ** 2

    @property
    def shifting_rate(self) -> float:
        return self.delta_w

    @property
    def work_per_answer(self) -> float:
        return self.d**3 / 4 + self.d**2 * 2 + 10 * self.groups

    def changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        superseded = {
            "arrangement": ("mu", "w", "weights", "pool"),
            "pool": ("mu", "w", "weights"),
            "mu": ("pool",),
            "delta": ("sigma_mu", "sigma_w"),
        }
        dropped = {key for source in changes for key in superseded.get(source, ())}
        dropped |= {"mu", "w", "weights"} if self.pool else set()
        return {k: v for k, v in super().changed({}).items() if k not in dropped} | changes

    def sample_tasks(self, draws: Draws, count: int) -> tuple[Array, Array]:
        """mu and w of `count` tasks, each (count, d)."""
        if self.pool:
            group = draws.generator.integers(self.groups, size=count)
            centres_mu, centres_w = self.centres
        else:
            group = draws.categorical(self.weights, count)
            centres_mu, centres_w = draws.constant(self.mu), draws.constant(self.w)
        mu = centres_mu[group] + self.sigma_mu * draws.normal(count, self.d)
        w = centres_w[group] + self.sigma_w * draws.normal(count, self.d)
        return mu, w

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        mu, w = self.sample_tasks(draws, count)
        x = mu[:, None] + self.sigma_x * draws.normal(count, length, self.d)
        clean = (x @ w[:, :, None])[..., 0]
        return Sample(x, clean + self.sigma_y * draws.normal(count, length), clean)

    def group_labels(self, group: int, x: Array) -> Array:
        return self.centres[1][group - 1] @ x
