"""The exact posterior of sparse linear functions: a ridge regression for each support.

Each keeps a triangular root of its precision, and takes in an example by plane rotations. Those
keep their digits however small the noise is, and give the label's prediction on the way.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from dualicl.core.blocks import Sequences
from dualicl.core.gaussian_mixture import Components, GaussianMixture, normalised
from dualicl.core.prediction import PointPrediction, Prediction
from dualicl.core.records import Array, Floats
from dualicl.worlds.linear_functions import LinearFunctions

#: As a share of sigma_w, it stands for no noise: the posterior is then the limit of noisy ones.
LEAST_NOISE = 1e-10
#: Supports × prompts at a time: few enough for a processor's cache.
CHUNK_VALUES = 20_000


class _Supports:
    """Of a few prompts. Each array is (supports, prompts), and w is in units of sigma_w."""

    def __init__(self, supports: Array, prompts: int, noise: float) -> None:
        size, shape = supports.shape[1], (len(supports), prompts)
        self.supports, self.noise = supports, noise
        #: Row i has the root's entries from the diagonal on, and then that of the labels.
        self.rows = [np.zeros((size + 1 - i, *shape)) for i in range(size)]
        for row in self.rows:
            row[0] = 1
        self.log_likelihood = np.zeros(shape)

    def read(self, x: Floats, y: Floats) -> Components:
        """Predict the labels of (d, prompts) inputs, and only then take those labels in."""
        new = np.concatenate([x[self.supports.T] / self.noise, 0 * self.log_likelihood[None]])
        kept, label = np.ones(new.shape[1:]), y / self.noise
        for row in self.rows:
            length = np.sqrt(row[0] ** 2 + new[0] ** 2)
            cosine, sine = row[0] / length, new[0] / length
            # The label's share of the new row's last entry is `kept` times the label.
            row[1:], new = cosine * row[1:] + sine * new[1:], cosine * new[1:] - sine * row[1:]
            row[0] = length
            row[-1] += sine * kept * label
            kept *= cosine
        deviation = self.noise / kept
        found = Components(normalised(self.log_likelihood), -new[0] * deviation, deviation**2)
        self.log_likelihood += np.log(kept) - (new[0] + kept * label) ** 2 / 2
        return found


def predict(world: LinearFunctions, prompts: Sequences) -> Iterator[Prediction]:
    supports = np.array(list(combinations(range(world.d), world.sparsity or world.d)))
    unit, count = world.sigma_w, len(prompts.x)
    size, noise = max(1, CHUNK_VALUES // len(supports)), max(world.sigma_y / unit, LEAST_NOISE)
    chunks = [slice(start, start + size) for start in range(0, count, size)]
    states = [_Supports(supports, len(prompts.x[chunk]), noise) for chunk in chunks]
    for k in range(prompts.ks[-1] + 1):
        y = prompts.y[:, k] / unit if k < prompts.ks[-1] else np.zeros(count)
        parts = [s.read(prompts.x[c, k].T, y[c]) for s, c in zip(states, chunks, strict=True)]
        if k in prompts.ks:
            logs, means, variances = map(np.hstack, zip(*parts, strict=True))
            answer = GaussianMixture.of(Components(logs, unit * means, unit**2 * variances))
            yield answer if world.sigma_y else PointPrediction(answer.mean)
