"""Solves many small systems (I + δG) z = b at once."""

from contextlib import suppress

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import packed_index, packed_rows

#: Past this dimension, one LAPACK call per prompt beats arithmetic across prompts.
LAPACK_DIMENSION = 14


def solve_shifted(gram: Array, delta: Array, right: Array) -> Array:
    """(I + delta·gram)⁻¹ right, for a packed `gram`. `right` is (d, columns, prompts).

    `right` may be overwritten. The matrix has no eigenvalue below 1, so its LDL' factorisation
    needs no pivoting. The numbers are floats or decimals. Where rounding has made a matrix
    singular, the result is not finite.
    """
    d = len(right)
    if delta == 0:
        return right
    if d > LAPACK_DIMENSION and right.dtype != object:
        matrix = delta * gram.T[:, packed_index(d)] + np.eye(d)
        with suppress(np.linalg.LinAlgError):  # LAPACK gives up on all for the sake of one
            solved = np.linalg.solve(matrix, right.transpose(2, 0, 1))
            return np.ascontiguousarray(solved.transpose(1, 2, 0))
    return solve_with_pivots(gram, delta, right)[0]


def solve_with_pivots(gram: Array, delta: Array, right: Array) -> tuple[Array, Array]:
    """As `solve_shifted`, with the (d, prompts) pivots, whose product is the determinant."""
    d = len(right)
    # Row i of D L' and of L'; only entries from the diagonal on are ever touched.
    scaled, unit = np.empty((2, d, d, right.shape[-1]), dtype=right.dtype)
    for i, row in enumerate(packed_rows(d)):
        np.multiply(gram[row], delta, out=scaled[i, i:])
        scaled[i, i] += 1
        if i:
            scaled[i, i:] -= _combine(unit[:i, i], scaled[:i, i:])
            right[i] -= _combine(unit[:i, i], right[:i])
        np.divide(1, scaled[i, i], out=unit[i, i])
        np.multiply(scaled[i, i + 1 :], unit[i, i], out=unit[i, i + 1 :])
    for i in reversed(range(d)):
        right[i] *= unit[i, i]
        if i + 1 < d:
            right[i] -= _combine(unit[i, i + 1 :], right[i + 1 :])
    return right, scaled.diagonal().T


def _combine(coefficients: Floats, rows: Floats) -> Floats:
    """Σ_j coefficients[j] · rows[j], prompt by prompt."""
    if len(rows) == 1:
        return coefficients[0] * rows[0]
    return np.einsum("jp,jcp->cp", coefficients, rows)
