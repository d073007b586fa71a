"""How far a Gaussian vector lies from its centre: a sigma or a covariance, shared or per group."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, TypeAdapter

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats
from dualicl.core.spec import BadKeyError, Matrix, NonEmpty, NonNegative, Positive, nesting

#: In a correlation matrix, an asymmetry or a negative eigenvalue this small is float32's rounding.
ROUNDING = 1e-6
#: And an eigenvalue this small, for each dimension, is float64's rounding of 0.
SINGULAR = 1e-14


def _shared_or_each(one: Any, depth: int) -> BeforeValidator:
    """`one` value, which is lists nested `depth` deep, or a list of such."""
    each = Annotated[tuple[one, ...], NonEmpty]
    adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(
        lambda many: TypeAdapter(each if many else one)
    )

    def parse(given: Any) -> Any:
        if given is None:
            return None
        if nesting(given) < depth:
            raise ValueError(f"expected a d × d matrix, or one for each group, got {given!r}")
        return adapter(nesting(given) > depth).validate_python(given)

    return BeforeValidator(parse, json_schema_input_type=one | each | None)


Sigma = Annotated[Any, _shared_or_each(NonNegative, depth=0)]
PositiveSigma = Annotated[Any, _shared_or_each(Positive, depth=0)]
Covariance = Annotated[Any, _shared_or_each(Matrix, depth=2)]


class Spread(NamedTuple):
    """Of ``sigma_<name>`` and ``cov_<name>``, one is None. Either may be one for each group."""

    name: str
    sigma: Any
    cov: Any = None

    @property
    def key(self) -> str:
        return f"sigma_{self.name}" if self.cov is None else f"cov_{self.name}"

    @property
    def is_shared(self) -> bool:
        return nesting(self.sigma) == 0 and nesting(self.cov) < 3

    @property
    def is_one_number(self) -> bool:
        return self.cov is None and self.is_shared

    @property
    def each(self) -> tuple[Any, ...]:
        """The sigmas or the matrices; a single one if it is shared."""
        given = self.sigma if self.cov is None else self.cov
        return (given,) if self.is_shared else given

    def check(self, groups: int, d: int, may_be_singular: bool = True) -> None:
        if not self.is_shared and len(self.each) != groups:
            what = "values" if self.cov is None else "matrices"
            raise BadKeyError(
                self.key, f"has {len(self.each)} {what}, but there are {groups} groups"
            )
        for number, matrix in enumerate(self.each if self.cov is not None else (), start=1):
            if fault := _fault(np.array(matrix), d, may_be_singular):
                raise BadKeyError(self.key + ("" if self.is_shared else f"[{number}]"), fault)

    def simplest(self) -> "Spread":
        """The same distribution: a multiple of the identity as a sigma, and equal groups as one."""
        each, are_sigmas = self.each, self.cov is None
        if not are_sigmas and all(np.array_equal(m, m[0][0] * np.eye(len(m))) for m in each):
            each, are_sigmas = tuple(matrix[0][0] ** 0.5 for matrix in each), True
        given = each[0] if len(set(each)) == 1 else each
        return Spread(self.name, given) if are_sigmas else Spread(self.name, None, given)

    def times(self, factor: float, name: str) -> "Spread":
        """With `factor` times the variance."""
        if self.cov is None:
            return Spread(name, np.multiply(factor**0.5, self.sigma).tolist())
        return Spread(name, None, np.multiply(factor, self.cov).tolist())

    def roots(self, groups: int, d: int) -> Floats:
        """(groups, d, d): matrices L whose L L' are the covariances."""
        if self.cov is None:
            return self.sigmas(groups)[:, None, None] * np.eye(d)
        return np.broadcast_to(_roots(self.each), (groups, d, d))

    def sigmas(self, groups: int) -> Floats:
        return np.broadcast_to(self.sigma, groups)

    @property
    def sizes(self) -> Floats:
        """The standard deviations: a row for each of `each`, and a column or one per coordinate."""
        if self.cov is None:
            return np.array(self.each)[:, None]
        return np.sqrt(np.einsum("gii->gi", np.array(self.each)))

    def draw(self, draws: Draws, group: Array, *shape: int) -> Array:
        """(len(group), *shape) deviations from the centres of these groups."""
        return self.scatter(draws.normal(len(group), *shape), group, draws.constant)

    def scatter(
        self, noise: Array, group: Array, constant: Callable[[Any], Array] = np.array
    ) -> Array:
        """Standard normal `noise`, with a first axis like `group`'s, as draws of this spread."""
        if self.is_one_number:
            return self.sigma * noise
        if self.cov is None:
            return constant(self.sigma)[group].reshape(-1, *[1] * (noise.ndim - 1)) * noise
        roots = constant(_roots(self.each))
        rows = noise.reshape(len(noise), -1, noise.shape[-1])
        return (rows @ (roots[0] if self.is_shared else roots[group]).mT).reshape(noise.shape)


def _correlations(matrix: Floats) -> tuple[Floats, Floats]:
    """The standard deviations, and the matrix in their units, so that tests ignore scale."""
    sizes = np.sqrt(matrix.diagonal())
    units = np.where(sizes > 0, sizes, 1)
    return sizes, matrix / units / units[:, None]


def _fault(matrix: Floats, d: int, may_be_singular: bool) -> str | None:
    if matrix.shape != (d, d):
        return f"is {len(matrix)} by {matrix.shape[1]}, but dimension {d} needs {d} by {d}"
    if (least := matrix.diagonal().min()) < 0:
        return f"is not positive semidefinite: it has the variance {least:g} on its diagonal"
    sizes, scaled = _correlations(matrix)
    if (skew := np.abs(scaled - scaled.T)).max() > ROUNDING:
        i, j = np.unravel_index(skew.argmax(), skew.shape)
        return (
            f"is not symmetric: row {i + 1}, column {j + 1} is {matrix[i, j]:.9g}, "
            f"but row {j + 1}, column {i + 1} is {matrix[j, i]:.9g}"
        )
    least = np.linalg.eigvalsh(scaled)[0]
    if least < -ROUNDING or matrix[sizes == 0].any():
        found = np.linalg.eigvalsh(matrix)[0]
        return f"is not positive semidefinite: it has the eigenvalue {found:.3g}"
    if least <= SINGULAR * d and not may_be_singular:
        return "is singular, but must be positive definite: inputs need noise in every direction"
    return None


@lru_cache(maxsize=8)
def _roots(matrices: tuple[Any, ...]) -> tuple[Any, ...]:
    """As nested tuples, which `Draws` keeps on a device. No choice of eigenvectors affects them."""
    found = []
    for matrix in matrices:
        sizes, scaled = _correlations(np.array(matrix))
        values, vectors = np.linalg.eigh((scaled + scaled.T) / 2)
        values[values <= SINGULAR * len(values)] = 0
        root = sizes[:, None] * (vectors * np.sqrt(values)) @ vectors.T
        found.append(tuple(map(tuple, root.tolist())))
    return tuple(found)
