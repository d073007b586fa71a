"""How far float64's rounding can move what is solved from I + δG (docs/mathematics.md).

Summing G and factorising I + δG both move entry ij by about ε D_i D_j, where D² is the diagonal.
"""

import numpy as np
from numpy.typing import NDArray

from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, packed_index
from dualicl.inference.shared.solve import solve_shifted

EPSILON = np.finfo(np.float64).eps / 2


def gram_diagonal(statistics: Statistics) -> Floats:
    """(d, prompts)."""
    return statistics.gram[packed_index(len(statistics.query)).diagonal()]


def scaled_inverse(statistics: Statistics, delta: float) -> tuple[Floats, Floats]:
    """D as (d, prompts), and D (I + δG)⁻¹ as (d, d, prompts). Both are rough, and may be NaN."""
    d, prompts = statistics.query.shape
    scales = np.sqrt(1 + delta * gram_diagonal(statistics))
    identity = np.repeat(np.eye(d)[..., None], prompts, axis=2)
    return scales, scales[:, None] * solve_shifted(statistics.gram, delta, identity)


def condition(scales: Floats, inverse: Floats) -> Floats:
    """(prompts,): the condition number of I + δG with its diagonal scaled to 1, roughly."""
    return np.abs(np.einsum("iip,ip->ip", inverse, scales)).max(axis=0)


def lengths(vectors: Floats) -> Floats:
    """Along the first axis."""
    return np.sqrt(np.einsum("i...,i...->...", vectors, vectors))


def exceeds(error: Floats, allowed: Floats | float) -> NDArray[np.bool_]:
    """An error that is NaN or infinite always does."""
    return ~((error <= allowed) & np.isfinite(error))
