"""Lin & Lee's world: noisy linear regression, with tasks (mu, w) from a Gaussian mixture."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample, Signature
from dualicl.core.spec import BadKeyError, Count, Matrix, Natural, NonNegative, Spec
from dualicl.worlds.base import Weights, World, as_shares, check_one_per_group, with_equal_weights
from dualicl.worlds.shared.arrangements import centres, random_pool
from dualicl.worlds.shared.spreads import Covariance, PositiveSigma, Sigma, Spread

MAX_DIMENSION = 128
MAX_GROUPS = 4096
#: Where each group needs a factorisation of its own.
MAX_GENERAL_GROUPS = 256
MAX_POOL_VALUES = 2**25
#: What may have a covariance in the place of its sigma.
VECTORS = ("mu", "w", "x")
#: As a share of the largest, an eigenvalue this small may be float32's rounding of 0.
NO_SHIFT = 1e-6
SIZED_ARRANGEMENTS = ("basis", "early_ascent")
Arrangement = Literal[
    "tetrahedron", "octahedron", "cube", "icosahedron", "dodecahedron", "basis", "early_ascent"
]


class Shorthand(Spec):
    #: Stands for `mu` and `w`: centres of unit norm with w = mu, but w = -mu in `early_ascent`. In
    #: a polyhedron, group 2 is a nearest neighbour of group 1.
    arrangement: Arrangement | None = None
    #: The dimension of an arrangement. Required for `basis` and `early_ascent`, and refused
    #: otherwise.
    d: Count | None = Field(None, le=MAX_DIMENSION)
    #: Stands for `sigma_mu` = √δ `sigma_x` and `sigma_w` = √δ `sigma_y`. With `cov_x`, the
    #: covariance of mu is δ times that.
    delta: NonNegative | None = None


class SampleNoises(Spec):
    sigma_x: PositiveSigma = None
    sigma_y: PositiveSigma = 1.0
    cov_x: Covariance = None


class Spreads(NamedTuple):
    mu: Spread
    w: Spread
    x: Spread
    y: Spread


class Pool(Spec):
    """Equally likely groups with mu = 0 and w ~ N(0, I). A larger pool extends a smaller one."""

    #: The number of groups. `size` × `d` is at most 2²⁵.
    size: Count
    #: The dimension of the inputs.
    d: Count = Field(le=MAX_DIMENSION)
    #: Draws the pool. It does not follow the study's seed.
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
    A task's examples are x ~ N(mu, sigma_x²) and y ~ N(w·x, sigma_y²).

    A sigma may be a list with a value per group, and `cov_mu`, `cov_w` or `cov_x` may replace it:
    read `spreads`, or check `is_isotropic` first.
    With a `pool`, mu, w and weights stay empty, so that a million tasks cost a plan nothing:
    read `centres` and `shares` instead.

    >>> LinearMixture(arrangement="tetrahedron", delta=1 / 16).sigma_w
    0.25
    """

    kind: Literal["linear_mixture"] = "linear_mixture"
    #: The centres of the inputs' mean, a row for each group: up to 4,096 groups in 128 dimensions.
    #: Required, unless `arrangement` or `pool` is given.
    mu: Matrix = ()
    #: The centres of the weights, a row for each group. Required, unless `arrangement` or `pool` is
    #: given.
    w: Matrix = ()
    #: The groups' probabilities, which must sum to 1. By default, equal.
    weights: Weights = ()
    #: Random groups, in the place of `mu`, `w` and `weights`.
    pool: Pool | None = None
    #: The standard deviation of a task's mu about its centre: one value, or one for each group.
    #: Required, unless `delta` or `cov_mu` is given.
    sigma_mu: Sigma = None
    #: The same for w. With both at 0, the tasks are the centres themselves. Required, unless
    #: `delta` or `cov_w` is given.
    sigma_w: Sigma = None
    #: The standard deviation of an input about mu: one value, or one for each group. By default, 1.
    sigma_x: PositiveSigma = None
    #: The standard deviation of a label about w·x: one value, or one for each group.
    sigma_y: PositiveSigma = 1.0
    #: In the place of `sigma_mu`: a d × d covariance, or one for each group. A world with
    #: covariances, or with sigmas that differ by group, has at most 256 groups.
    cov_mu: Covariance = None
    #: In the place of `sigma_w`: a d × d covariance, or one for each group.
    cov_w: Covariance = None
    #: In the place of `sigma_x`: a positive definite d × d covariance, or one for each group.
    cov_x: Covariance = None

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
        values = _with_one_spread_each(values)
        if short.delta is not None:
            noises = SampleNoises(
                **{k: values[k] for k in SampleNoises.model_fields if k in values}
            )
            x, y = Spread("x", noises.sigma_x, noises.cov_x), Spread("y", noises.sigma_y)
            for name, sigma, cov in (x.times(short.delta, "mu"), y.times(short.delta, "w")):
                implied |= {f"sigma_{name}": ("delta", sigma), f"cov_{name}": ("delta", cov)}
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
        if not self.pool:
            self._check_centres()
        for spread in reversed(self.spreads):  # the noises first, since `delta` copies them
            if spread.sigma is None and spread.cov is None:
                others = f", cov_{spread.name} or delta" if spread.name in VECTORS else ""
                raise BadKeyError(spread.key, f"missing; this key{others} is required")
            spread.check(self.groups, self.d, may_be_singular=spread.name != "x")
            # So that an isotropic world is one, with its theorems and its keys, however written.
            simplest = spread.simplest()
            vars(self)[spread.key] = None
            vars(self)[simplest.key] = simplest.sigma if simplest.cov is None else simplest.cov
        if not self.is_isotropic and self.groups > MAX_GENERAL_GROUPS:
            key = next(spread.key for spread in self.spreads if not spread.is_one_number)
            raise BadKeyError(key, f"is limited to worlds of {MAX_GENERAL_GROUPS} groups")
        return self

    def _check_centres(self) -> None:
        check_one_per_group(self.groups, w=self.w, weights=self.weights)
        if len(self.w[0]) != self.d:
            raise BadKeyError("w", f"has dimension {len(self.w[0])}, but mu has {self.d}")
        if self.d > MAX_DIMENSION or self.groups > MAX_GROUPS:
            raise BadKeyError(
                "mu", f"is past the limit of {MAX_GROUPS} groups in {MAX_DIMENSION} dimensions"
            )

    @property
    def spreads(self) -> Spreads:
        vectors = (
            Spread(n, getattr(self, f"sigma_{n}"), getattr(self, f"cov_{n}")) for n in VECTORS
        )
        return Spreads._make([*vectors, Spread("y", self.sigma_y)])

    @property
    def is_isotropic(self) -> bool:
        """Whether each sigma is one number, as in the paper."""
        return all(spread.is_one_number for spread in self.spreads)

    @property
    def has_statistics(self) -> bool:  # type: ignore[override]
        """Drawn statistics lack Σ y², by which groups of unequal noise are told apart."""
        return self.spreads.y.is_shared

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
        return as_shares(self.weights)

    @property
    def samples_on_device(self) -> bool:  # type: ignore[override]
        return self.pool is None

    @property
    def signature(self) -> Signature:
        return Signature(self.d)

    @property
    def delta_mu(self) -> float:
        return _variance_ratio(self.sigma_mu, self.sigma_x)

    @property
    def delta_w(self) -> float:
        return _variance_ratio(self.sigma_w, self.sigma_y)

    @property
    def shifting_rate(self) -> float:
        """In the slowest direction that shifts at all."""
        if self.is_isotropic:
            return self.delta_w
        roots = self.spreads.w.roots(self.groups, self.d)
        noises = self.spreads.y.sigmas(self.groups)
        rates = (np.linalg.svd(roots, compute_uv=False) / noises[:, None]) ** 2
        return float(min(rates[rates > NO_SHIFT * rates.max()], default=0))

    @property
    def work_per_answer(self) -> float:
        solves = 1 if self.is_isotropic else 2 * self.groups
        return solves * (self.d**3 / 4 + self.d**2 * 2) + 10 * self.groups

    def changed(self, changes: dict[str, Any]) -> dict[str, Any]:
        superseded = {
            "arrangement": ("mu", "w", "weights", "pool"),
            "pool": ("mu", "w", "weights"),
            "mu": ("pool",),
            "delta": ("sigma_mu", "sigma_w", "cov_mu", "cov_w"),
            **{f"sigma_{name}": (f"cov_{name}",) for name in VECTORS},
            **{f"cov_{name}": (f"sigma_{name}",) for name in VECTORS},
        }
        dropped = {key for source in changes for key in superseded.get(source, ())}
        dropped |= {"mu", "w", "weights"} if self.pool else set()
        return {k: v for k, v in super().changed({}).items() if k not in dropped} | changes

    def sample_tasks(self, draws: Draws, count: int) -> tuple[Array, Array, Array]:
        """The groups of `count` tasks, and their mu and w, each (count, d)."""
        if self.pool:
            group = draws.generator.integers(self.groups, size=count)
            centres_mu, centres_w = self.centres
        else:
            group = draws.categorical(self.weights, count)
            centres_mu, centres_w = draws.constant(self.mu), draws.constant(self.w)
        mu = centres_mu[group] + self.spreads.mu.draw(draws, group, self.d)
        w = centres_w[group] + self.spreads.w.draw(draws, group, self.d)
        return group, mu, w

    def sample(self, draws: Draws, count: int, length: int) -> Sample:
        group, mu, w = self.sample_tasks(draws, count)
        x = mu[:, None] + self.spreads.x.draw(draws, group, length, self.d)
        clean = (x @ w[:, :, None])[..., 0]
        return Sample(x, clean + self.spreads.y.draw(draws, group, length), clean)

    def group_labels(self, group: int, x: Array) -> Array:
        return self.centres[1][group - 1] @ x


def _with_one_spread_each(values: dict[str, Any]) -> dict[str, Any]:
    """Without the spreads' empty keys, and with a default `sigma_x` unless there is `cov_x`."""
    keys = {f"{form}_{name}" for form in ("sigma", "cov") for name in VECTORS}
    values = {key: value for key, value in values.items() if value is not None or key not in keys}
    for name in VECTORS:
        if f"sigma_{name}" in values and f"cov_{name}" in values:
            raise BadKeyError(f"cov_{name}", f"stands in for sigma_{name}; give one or the other")
    return values if "cov_x" in values else {"sigma_x": 1.0, **values}


def _variance_ratio(of_task: Any, of_noise: Any) -> float:
    if not (isinstance(of_task, float) and isinstance(of_noise, float)):
        raise ValueError("δ is a ratio of two single variances, which this world does not have")
    return (of_task / of_noise) ** 2
