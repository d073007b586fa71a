"""Sets of centres. Named ones have unit norm; in a polyhedron, 2 is a nearest neighbour of 1."""

from functools import lru_cache
from itertools import product

import numpy as np

from dualicl.core.draws import Draws
from dualicl.core.records import Floats

GOLDEN_RATIO = (1 + 5**0.5) / 2
SIGNS = (1.0, -1.0)


def _cyclic_shifts(first: float, second: float) -> list[Floats]:
    return [
        np.roll([0.0, a * first, b * second], shift)
        for shift in range(3)
        for a, b in product(SIGNS, repeat=2)
    ]


def _unit_vertices_by_distance(vertices: object) -> Floats:
    points = np.array(vertices, dtype=np.float64)
    points /= np.sqrt((points**2).sum(axis=1, keepdims=True))
    # Rounding makes ties exact, so that the order is the same on every machine.
    return points[np.argsort(-(points @ points[0]).round(9), kind="stable")]


def polyhedron(name: str) -> Floats:
    if name == "tetrahedron":
        a, b, c = (8 / 9) ** 0.5, (2 / 9) ** 0.5, (2 / 3) ** 0.5
        return np.array([[0, 0, -1], [a, 0, 1 / 3], [-b, c, 1 / 3], [-b, -c, 1 / 3]])
    cube = list(product(SIGNS, repeat=3))
    vertices = {
        "octahedron": [*np.eye(3), *-np.eye(3)],
        "cube": cube,
        "icosahedron": _cyclic_shifts(1, GOLDEN_RATIO),
        "dodecahedron": [*cube, *_cyclic_shifts(1 / GOLDEN_RATIO, GOLDEN_RATIO)],
    }
    return _unit_vertices_by_distance(vertices[name])


def early_ascent(d: int) -> Floats:
    """The input centres of the paper's Table 2, at unit norm. Its w are their negatives."""
    ones = np.full(d, d**-0.5)
    mixed = np.concatenate([ones[:1], -ones[1:]])
    return np.array([ones, -ones, mixed] if d > 1 else [ones, -ones])


def centres(name: str, d: int) -> tuple[Floats, Floats]:
    """The (groups, d) arrays mu and w of an arrangement."""
    if name == "early_ascent":
        return early_ascent(d), -early_ascent(d)
    points = np.eye(d) if name == "basis" else polyhedron(name)
    return points, points


@lru_cache(maxsize=2)
def random_pool(size: int, d: int, seed: int) -> Floats:
    """(size, d) standard normal rows, from a stream that no prompt or training uses."""
    pool = Draws(seed).normal(size, d)
    pool.flags.writeable = False
    return pool
