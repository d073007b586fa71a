"""For each prompt, a histogram over its real label. Prompts are the last axis."""

import numpy as np

from dualicl.core.prediction import Distribution, PointPrediction, Quadrature
from dualicl.core.records import Array, Floats


class Histogram(Distribution, PointPrediction):
    """The density is flat in each inner bin. An outer bin is an exponential tail with the bin's
    own mean, so that a label beyond the edges is unlikely and not impossible.
    """

    def __init__(self, edges: Floats, probabilities: Floats) -> None:
        """They are (bins + 1, prompts) and (bins, prompts)."""
        self.edges, self.probabilities = edges, probabilities
        self.labels = (probabilities * (edges[1:] + edges[:-1])).sum(axis=0) / 2

    def _locate(self, labels: Array) -> tuple[Array, Floats, Floats]:
        """Each label's bin, the logarithm of its density in that bin, and the share below it."""
        every, index = np.arange(len(labels)), (labels >= self.edges[1:-1]).sum(axis=0)
        start, end = self.edges[index, every], self.edges[index + 1, every]
        place, width = (labels - start) / (end - start), end - start
        is_first, is_last = index == 0, index == len(self.probabilities) - 1
        decay = np.select([is_first, is_last], [2 * (place - 1), -2 * place])
        below = np.select([is_first, is_last], [np.exp(decay), -np.expm1(decay)], place)
        return (index, every), decay + np.log((1 + (is_first | is_last)) / width), below

    def log_prob(self, labels: Array) -> Floats:
        at, log_density, _ = self._locate(labels)
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities[at]) + log_density

    def coverage(self, labels: Array, levels: Floats) -> Array:
        """By the central interval."""
        at, _, share = self._locate(labels)
        below = self.probabilities.cumsum(axis=0)[at] - (1 - share) * self.probabilities[at]
        return np.abs(2 * below - 1) <= levels[:, None]

    def quadrature(self, nodes: int) -> Quadrature:
        """The means of `nodes` equally likely slices, so the label's own mean is kept."""
        ends, own = self.probabilities.cumsum(axis=0), self.probabilities
        levels = np.linspace(0, 1, nodes + 1)[:, None, None]
        taken = np.divide((levels - ends + own).clip(0, own), own + (own == 0))
        # The mean of the label, counting only the part of each bin that is below a level.
        sums = (own * taken * (self.edges[:-1] + taken * np.diff(self.edges, axis=0) / 2)).sum(1)
        labels = nodes * np.diff(sums, axis=0)
        return Quadrature(labels, np.full(labels.shape, 1 / nodes))

    def first(self, prompts: int) -> "Histogram":
        return Histogram(self.edges[:, :prompts], self.probabilities[:, :prompts])


def bins_of_quantiles(levels: Floats, quantiles: Floats) -> tuple[Floats, Floats]:
    """Edges and probabilities, along the last axis. A tail starts at its neighbour's density."""
    shares = np.diff(levels, prepend=0, append=1)
    widths = np.diff(quantiles)
    first = quantiles[..., :1] - 2 * widths[..., :1] * shares[0] / shares[1]
    last = quantiles[..., -1:] + 2 * widths[..., -1:] * shares[-1] / shares[-2]
    edges = np.concatenate([first, quantiles, last], axis=-1)
    return edges, np.broadcast_to(shares, edges[..., 1:].shape)
