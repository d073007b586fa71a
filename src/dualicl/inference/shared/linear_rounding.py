"""Finds the prompts whose linear-mixture posterior float64 does not get right.

Both estimates follow one chain: rounding perturbs the equations by ε·`noise`, and A = (I + δG)⁻¹
carries that into the shifted centres, the prediction and the groups' evidence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualicl.core.records import Array, Floats
from dualicl.core.sufficient import Statistics, packed_index
from dualicl.inference.shared.rounding import (
    EPSILON,
    condition,
    exceeds,
    gram_diagonal,
    lengths,
    scaled_inverse,
)
from dualicl.worlds.linear_mixture import LinearMixture

#: The error allowed in a weight, and as a share of the posterior's spread, in a prediction.
TOLERANCE = 1e-8
#: A prediction need not be nearer than this share of the labels' size.
RESOLUTION = 1e-13


class Errors(NamedTuple):
    """Each is (prompts,)."""

    shifting_is_off: NDArray[np.bool_]
    #: Of any group's log-weight.
    evidence: Floats


class Rounding:
    def __init__(self, world: LinearMixture, mu: Floats, w: Floats) -> None:
        self.world = world
        #: (d,): the largest size of each coordinate of the centres.
        mu, self.w = (np.maximum(part.max(axis=0), -part.min(axis=0)) for part in (mu, w))
        self.mu_length, self.w_length = np.linalg.norm(mu), np.linalg.norm(self.w)

    def worst_loss(self, statistics: Statistics, solved_xy: Floats, trace: float = np.inf) -> float:
        """A quick bound for a whole block on how many times ε any relative error is.

        `solved_xy` is A h or something larger, and `trace` the largest of A as floats gave it.
        """
        world, delta, d, w = self.world, self.world.delta_w, len(self.w), self.w_length
        gram, labels = statistics.gram.max(), _largest(statistics.yy) ** 0.5
        query, pull = d**0.5 * _largest(statistics.query), d**0.5 * _largest(solved_xy)
        square = 1 + delta * gram
        scale = square**0.5
        reach = scale * min(1, abs(trace) + d**2 * EPSILON * square)  # of D A
        pull += w * d**1.5 * gram / square
        noise = scale * pull + (gram * w + gram**0.5 * labels) / scale
        shifted = delta * reach * noise + w + delta * pull
        k: Array = statistics.k
        fewest, most = (k.min() + 1, k.max() + 1) if np.ndim(k) else (k + 1, k + 1)
        return float(
            scale * reach
            + (shifted and shifted / (w + world.sigma_w))
            + shifted * query / world.sigma_y
            + self._input_loss(most, (d * most * gram) ** 0.5 + query, fewest)
            + w * (d**0.5 * reach * noise + pull) / world.sigma_y**2
        )

    def errors(self, statistics: Statistics) -> Errors:
        """Sharper, for each prompt, at the price of forming A."""
        world, delta, w = self.world, self.world.delta_w, self.w[:, None]
        query, sizes = statistics.query, np.sqrt(gram_diagonal(statistics))
        scales, scaled = scaled_inverse(statistics, delta)
        inverse = scaled / scales[:, None]
        solved_gram = np.einsum("ijp,jcp->icp", inverse, statistics.gram[packed_index(len(w))])
        solved_xy = np.einsum("ijp,jp->ip", inverse, statistics.xy)
        pull = np.abs(solved_xy) + self.w @ np.abs(solved_gram)
        noise = lengths(scales * pull)
        noise += (sizes / scales).max(axis=0) * (lengths(sizes * w) + np.sqrt(statistics.yy))
        centres = w + delta * pull

        towards_query = np.einsum("ijp,jp->ip", scaled, query)
        prediction = delta * lengths(towards_query) * noise + lengths(query * centres)
        variance = world.sigma_y**2 + world.sigma_w**2 * (query * towards_query / scales).sum(
            axis=0
        )
        fitted = np.abs(statistics.xy / np.where(sizes, sizes, 1)).max(axis=0)
        label = fitted / np.sqrt(np.maximum(statistics.k, 1))
        off = exceeds(EPSILON * condition(scales, scaled), TOLERANCE)
        off |= exceeds(EPSILON * prediction, TOLERANCE * np.sqrt(variance) + RESOLUTION * label)
        shifted = delta * lengths(scaled).max(axis=0) * noise
        off |= exceeds(EPSILON * shifted, TOLERANCE * (lengths(centres) + world.sigma_w))

        n = statistics.k + 1
        inputs = self._input_loss(n, np.sqrt(n) * lengths(sizes) + lengths(query), n)
        labels = lengths(self.w @ np.abs(scaled)) * noise + self.w @ pull
        return Errors(off, EPSILON * (inputs + labels / world.sigma_y**2))

    def _input_loss(self, n: Array, x_sum: Floats, fewest: Array) -> Floats:
        mu = self.mu_length
        return mu * (x_sum + n * mu) / (self.world.sigma_x**2 + fewest * self.world.sigma_mu**2)


def _largest(values: Array) -> Array:
    return np.maximum.reduce(np.abs(values), axis=None)
