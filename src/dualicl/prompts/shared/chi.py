"""Roots of chi-squared variables, made from the same normals at any degrees of freedom."""

import numpy as np

from dualicl.core.records import Array, Floats


class Chi:
    """Each value rises with its normal, so an even spread of the normals carries over."""

    def __init__(self, normals: Floats, uniforms: Floats) -> None:
        """`normals` is (rows, prompts), and `uniforms` has twice the rows."""
        tests, self.spares = np.split(uniforms, 2)
        self.normals = normals
        self.slack = np.log(tests) - normals**2 / 2
        #: With at least these degrees of freedom a normal surely passes the test; see `_rejected`.
        self.safe_from = 2 / 3 + 2 * np.maximum(
            (normals**2) ** 2 / (-54 * np.log(tests)), 4 * normals**2 / 9
        )

    def __call__(self, freedom: Array) -> Floats:
        """The first rows, with these degrees of freedom, which fall from row to row."""
        from scipy.special import gammaincinv, log_ndtr, ndtr, ndtri

        roots = np.empty((len(freedom), self.normals.shape[1]))
        for row, (normals, degrees) in enumerate(zip(self.normals, freedom.tolist(), strict=False)):
            if degrees == 1:
                roots[row] = -ndtri(ndtr(-normals) / 2)
            elif degrees == 2:
                roots[row] = np.sqrt(-2 * log_ndtr(-normals))
            else:  # Marsaglia and Tsang (2000), with the inverse distribution after a rejection
                shape = degrees / 2 - 1 / 3
                base = 1 + normals * (9 * shape) ** -0.5
                halves = shape * base * base * base
                if len(again := self._rejected(row, degrees, base)):
                    halves[again] = gammaincinv(degrees / 2, self.spares[row, again])
                np.sqrt(2 * halves, out=roots[row])
        return roots

    def _rejected(self, row: int, degrees: int, base: Floats) -> Array:
        """While base ≥ 1/2, the log of the chance to pass is above -z⁴ / (54 shape)."""
        unsure = np.flatnonzero(self.safe_from[row] > degrees)
        cube = np.maximum(base[unsure], 1e-100) ** 3
        passing = (degrees / 2 - 1 / 3) * (1 - cube + np.log(cube))
        return unsure[self.slack[row, unsure] >= passing]
