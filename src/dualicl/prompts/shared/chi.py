"""Roots of chi-squared variables, made from the same normals at any degrees of freedom."""

import numpy as np

from dualicl.core.records import Array, Floats


class Chi:
    """Each value rises with its normal, so an even spread of the normals carries over."""

    def __init__(self, normals: Floats, uniforms: Floats) -> None:
        """`normals` is (rows, prompts), and `uniforms` has twice the rows."""
        tests, self.spares = np.split(uniforms, 2)
        self.normals = normals
        logs, squares = np.log(tests), normals * normals
        self.slack = logs - squares / 2
        #: From this shape on a normal surely passes: its base is then at least 1/2, and the log
        #: of its chance to pass is above -z⁴ / (54 shape).
        self.safe_from = squares * np.maximum(squares / (-54 * logs), 4 / 9)

    def __call__(self, freedom: Array) -> Floats:
        """The first rows, with these degrees of freedom, which fall from row to row."""
        from scipy.special import log_ndtr, ndtr, ndtri

        roots = self._by_rejection(freedom[freedom > 2])
        for row in range(len(roots), len(freedom)):
            negated = -self.normals[row : row + 1]
            if freedom[row] == 2:
                roots = np.vstack([roots, np.sqrt(-2 * log_ndtr(negated))])
            else:
                roots = np.vstack([roots, -ndtri(ndtr(negated) / 2)])
        return roots

    def _by_rejection(self, freedom: Array) -> Floats:
        """Marsaglia and Tsang's (2000) method, with the inverse distribution after a rejection."""
        from scipy.special import gammaincinv

        rows, shape = len(freedom), freedom[:, None] / 2 - 1 / 3
        base = self.normals[:rows] * (9 * shape) ** -0.5
        base += 1
        squares = base * base
        squares *= base
        unsure = np.flatnonzero(self.safe_from[:rows] > shape)
        row, cube = unsure // base.shape[1], np.maximum(squares.take(unsure), 1e-300)
        failed = self.slack.take(unsure) >= shape.take(row) * (1 - cube + np.log(cube))
        squares *= 2 * shape
        again = unsure[failed]
        squares.put(again, 2 * gammaincinv(freedom[row[failed]] / 2, self.spares.take(again)))
        return np.sqrt(squares, out=squares)
