"""Takes the query's own noise out of a squared error, without bias (docs/mathematics.md)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dualicl.core.blocks import Design
from dualicl.core.prediction import Slopes
from dualicl.core.records import Floats

#: No prompt's control is larger than this many typical ones. Otherwise a rare prompt, whose query
#: happens to bring the right group back, could make a small risk negative.
LARGEST = 20


@dataclass
class QueryControl:
    """For one predictor on one block of a quasi-Monte Carlo sample, at one k."""

    slopes: Slopes
    query: Floats
    design: Design

    @cached_property
    def _at_mean(self) -> tuple[Floats, Floats]:
        return self.slopes(self.design.mu), self.query - self.design.mu

    def against(self, w: Floats) -> Floats:
        """(Δ·x)² less its mean over the query x, where Δ is the predictor's slopes less `w`.

        Δ does not depend on the query, so the mean is 0 however far the predictor is from linear.
        """
        slopes, centred = self._at_mean
        gap = slopes - w
        # In parts, since the square of a large offset would round the rest away.
        offset = np.einsum("ip,ip->p", gap, self.design.mu)
        noise = np.einsum("ip,ip->p", gap, centred)
        spread = self.design.sd_x**2 @ (gap * gap)
        control = noise * (2 * offset + noise) - spread
        expected = offset * offset + spread
        limit = LARGEST * expected.mean()
        large = np.flatnonzero(expected > limit)
        control[large] *= limit / expected[large]
        return control
