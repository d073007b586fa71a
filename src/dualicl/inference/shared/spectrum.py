"""The eigenvalues of δG, with the small ones as accurate as the large."""

import numpy as np

from dualicl.core.exact import Decimals, decimals, digits, digits_for
from dualicl.core.records import Floats
from dualicl.core.sufficient import Statistics, dense_gram
from dualicl.inference.shared.rounding import EPSILON, exceeds

TOLERANCE = 1e-8


def scaled_spectrum(statistics: Statistics, delta: float, basis: Floats | None = None) -> Floats:
    """(prompts, rank), largest first; within the span of a (d, rank) `basis`, if one is given."""
    gram = dense_gram(statistics)
    size = delta * np.trace(gram, axis1=1, axis2=2)
    if basis is not None:
        gram = basis.T @ gram @ basis
    spectrum = delta * np.linalg.eigvalsh(gram)[:, ::-1].clip(min=0)
    if rank := min(int(statistics.k), spectrum.shape[1]):
        loss = size / (1 + spectrum[:, rank - 1])
        if len(doubtful := np.flatnonzero(exceeds(EPSILON * loss, TOLERANCE))):
            with digits(digits_for(size.max())):
                root = _root(decimals(delta) * dense_gram(statistics.exact(doubtful)))
            root = root if basis is None else root @ basis
            spectrum[doubtful] = (np.linalg.svdvals(root) ** 2 - 1).clip(min=0)
    spectrum[:, rank:] = 0  # G has rank k at most; the rest is rounding
    return spectrum


def _root(scaled: Decimals) -> Floats:
    """R with R'R = I + `scaled`. Its singular values span half as many digits."""
    root = np.zeros(scaled.shape)
    for i in range(scaled.shape[1]):
        scaled[:, i, i] += 1
        row = scaled[:, i, i:] / np.sqrt(scaled[:, i, i, None])
        scaled[:, i:, i:] -= row[:, :, None] * row[:, None]
        root[:, i, i:] = row
    return root
