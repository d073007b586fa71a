"""Importance sampling of the rare prompts on which a wrong group wins (docs/mathematics.md).

An example is made from standard normals z for its input and e for its label, written u = (1, z, e).
A tilt is a matrix T: prompts made from T u are those on which one rival group draws level with the
usual winner. They are drawn on top of the plain ones, and all are weighted by the joint density.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dualicl.core.draws import Draws
from dualicl.core.records import Array, Floats, Sample
from dualicl.core.sufficient import packed_gram

MAX_TILTS = 24
#: Far past any chance that matters, and a product of three such ratios does not overflow.
MAX_LOG_RATIO = 200


class Tilts(NamedTuple):
    """The matrices are (tilts, d + 2, d + 2), and lower triangular."""

    examples: Floats
    query: Floats
    shares: Floats

    def choose(self, uniforms: Floats) -> Array:
        return np.searchsorted(np.cumsum(self.shares)[:-1], uniforms, side="right")


def tilted(matrices: Floats, chosen: Array, rows: Floats) -> Floats:
    """`rows` is (rows, d + 2, prompts), and each prompt has its `chosen` matrix."""
    result = np.empty_like(rows)
    for number, matrix in enumerate(matrices):
        own = np.flatnonzero(chosen == number)
        result[..., own] = matrix @ rows[..., own]
    return result


def density_ratios(matrices: Floats, rows: Floats) -> Floats:
    """(tilts, prompts): of each tilt to the plain distribution, for these rows together."""
    inverses, size = np.linalg.inv(matrices), rows.shape[1]
    forms = np.eye(size) - inverses.mT @ inverses
    forms[:, 0, 0] += 2 * np.linalg.slogdet(inverses)[1]
    logs = (forms * (1 - np.eye(size) / 2))[:, *np.triu_indices(size)] @ packed_gram(rows)
    return np.exp(np.clip(logs, -MAX_LOG_RATIO, MAX_LOG_RATIO, out=logs), out=logs)


class Search(NamedTuple):
    """How a source's rare prompts are drawn."""

    #: For each k at which they matter.
    tilts: Mapping[int, Tilts] = {}
    #: How many are drawn, for each plain prompt.
    extra: float = 0.0

    def weights(self, tilts: Tilts, ratios: Floats) -> Floats:
        """The balance heuristic (Veach and Guibas, 1995). No weight exceeds 1."""
        return 1 / (1 + self.extra * (tilts.shares @ ratios))


class Weighted:
    """Draws rare prompts as whole sequences, where one prompt serves every k.

    The input at a scored k is that k's query, and an example for the later ones. So it gets the
    query's tilt by chance, and otherwise the examples'. It holds a plain sample in standard
    normals. `mu` and `w` are each prompt's, as (prompts, d).
    """

    def __init__(
        self, sample: Sample, mu: Floats, w: Floats, sd_x: Floats, sd_y: float, search: Search
    ) -> None:
        self.mu, self.w, self.sd_x, self.sd_y, self.search = mu, w, sd_x, sd_y, search
        self.tilts, (count, length, d) = _for_all_k(search), sample.x.shape
        # A normal that changes nothing in the prompt is not tilted, and may be read as 0.
        self.rows = np.ones((length, d + 2, count))
        self.rows[:, 1:-1] = ((sample.x - mu[:, None]) / np.where(sd_x, sd_x, 1)).transpose(1, 2, 0)
        self.rows[:, -1] = (sample.y - sample.clean).T / (sd_y or 1)
        #: At each place, the chance of the query's tilt.
        self.as_query = np.zeros(length)
        self.as_query[list(search.tilts)] = min(1 / 2, 1.5 / len(search.tilts))
        self.as_query[-1] = 1

    def tilt(self, draws: Draws) -> Sample:
        length, _, count = self.rows.shape
        chosen = self.tilts.choose(draws.uniform(count))
        is_query = draws.uniform(length, 1, count) < self.as_query[:, None, None]
        either = (
            tilted(each, chosen, self.rows) for each in (self.tilts.query, self.tilts.examples)
        )
        self.rows = np.where(is_query, *either)
        x = self.mu[:, None] + self.sd_x * self.rows[:, 1:-1].transpose(2, 0, 1)
        clean = (x @ self.w[:, :, None])[..., 0]
        return Sample(x, clean + self.sd_y * self.rows[:, -1].T, clean)

    def weights(self, ks: Sequence[int]) -> list[Floats]:
        """Each covers the query's label too, which scores of a distribution read."""
        found, seen, largest = [], 0, math.exp(MAX_LOG_RATIO)
        ratios = np.ones((len(self.tilts.shares), self.rows.shape[2]))
        for k in ks:
            if k > seen:
                ratios *= density_ratios(self.tilts.examples, self.rows[seen:k])
            row, chance = self.rows[k : k + 1], self.as_query[k]
            own = (1 - chance) * density_ratios(self.tilts.examples, row)
            if chance:
                own += chance * density_ratios(self.tilts.query, row)
            ratios, seen = np.minimum(ratios * own, largest), k + 1
            found.append(self.search.weights(self.tilts, ratios))
        return found


def _for_all_k(search: Search) -> Tilts:
    """Those of a few k, from the first to the last that has any."""
    each = list(search.tilts.values())
    room = max(2, min(3, MAX_TILTS // max(len(tilts.shares) for tilts in each)))
    chosen = [each[i] for i in np.unique(np.linspace(0, len(each) - 1, room).round().astype(int))]
    examples, query, shares = map(np.concatenate, zip(*chosen, strict=True))
    return Tilts(examples, query, shares / len(chosen))
