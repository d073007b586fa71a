"""The twelve centres that Appendix B.1 calls an icosahedron."""

from itertools import product

import numpy as np

from dualicl.bounds.shared.comparison import Comparison
from dualicl.worlds.shared.arrangements import polyhedron


def icosahedron_neighbours(corrected: bool) -> Comparison:
    if corrected:
        centres, words = polyhedron("icosahedron"), "the cyclic shifts of (0, ±1, ±φ), at unit norm"
    else:
        midpoints = [p for p in product((-1, 0, 1), repeat=3) if p.count(0) == 1]
        centres = np.array(midpoints) / 2**0.5
        words = (
            "the permutations of (±1, ±1, 0)/√2, a cuboctahedron, which are the centres of "
            "Regular12 in the authors' TransformerExperiment/settingM.py at commit bc4eb33"
        )
    cosines = centres @ centres.T - 2 * np.eye(len(centres))
    return Comparison(
        "Appendix B.1",
        "the 12 centres form a regular icosahedron, so each has 5 nearest neighbours",
        "==",
        5.0,
        float(np.isclose(cosines, cosines.max()).sum(axis=1).mean()),
        0.0,
        f"{words}; the nearest are at cosine {cosines.max():.3f}",
    )
