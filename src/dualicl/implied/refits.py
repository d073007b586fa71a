"""A fit with its errors: the whole search runs again on resampled prompts (a bootstrap).

Errors from the curvature at the fit would miss what moves most: the number of groups, the choice
among local optima, and the place along a valley of priors that predict alike.
"""

import math
from collections.abc import Callable, Mapping
from typing import Generic

import numpy as np

from dualicl.core.estimate import Estimate
from dualicl.core.noise import BATCHES, BatchDeviations, Noise, VarianceComponents, quantile
from dualicl.core.records import Array, Floats
from dualicl.implied.descent import PriorT, RowsT
from dualicl.implied.result import BY_TRUTH, GAIN, Interval, limits
from dualicl.implied.search import CHOOSING, JUDGING, ROLES, Search

REFITS = 10
#: The chance that a refit lies above its interval, and that it lies below.
TAIL = 0.025


class Fits(Generic[PriorT, RowsT]):
    def __init__(
        self,
        rows: RowsT,
        searcher: Callable[[RowsT, Array], Search[PriorT, RowsT]],
        groups: int | None,
        seed: int,
    ) -> None:
        """`searcher` is given rows, and the numbers of their prompts, with any repeats."""
        role = rows.prompt % ROLES
        held_out = (rows.target[role == each] for each in (CHOOSING, JUDGING))
        if not all(len(target) and np.ptp(target) for target in held_out):
            raise ValueError(
                "the predictions do not vary, so no share of their variance is unexplained"
            )
        self.judging, self.known = rows.where(role == JUDGING), rows.where(role != JUDGING)
        search = searcher(self.known, np.unique(self.known.prompt))
        self.prior: PriorT = search.best(groups)
        self.by_groups = search.by_groups
        # The same draws for every predictor, so that their errors are paired.
        rng = np.random.default_rng([seed, 1])
        self.refits = [
            searcher(*_resampled(self.known, rng)).again(search, groups, is_lenient=number % 2 == 1)
            for number in range(REFITS)
        ]

    def estimate(self, of: Callable[[PriorT], float]) -> Estimate:
        value = of(self.prior)
        moves = np.array([of(refit) for refit in self.refits]) - value
        return _with_error(value, "refits", BatchDeviations(moves / math.sqrt(REFITS), REFITS))

    def unexplained(self) -> Estimate:
        """Its error is that of the judging prompts and that of the fit."""
        rows = self.judging
        judged = self._share(self.prior.response(rows).residuals)
        fitted = self.estimate(lambda prior: self._share(prior.response(rows).residuals).value)
        noise = judged.noise.plus(fitted.noise)
        return Estimate(judged.value, noise.half_width(), pieces=noise)

    def beside_truth(self, residuals: Floats) -> dict[str, Estimate]:
        """`residuals` are those of the true prior, at the judging rows."""
        share = self._share(residuals)
        return {BY_TRUTH: share, GAIN: share.minus(self.unexplained())}

    def _share(self, residuals: Floats) -> Estimate:
        """A ratio of two means over the judging prompts."""
        rows = self.judging
        batch = np.unique(rows.prompt, return_inverse=True)[1] % BATCHES
        squares = residuals**2, (rows.target - rows.target.mean()) ** 2
        missed, varied = (np.bincount(batch, each) for each in squares)
        share = float(missed.sum() / varied.sum())
        deviations = BatchDeviations.of_sums(missed - share * varied, varied.sum())
        return _with_error(share, "judging", deviations)

    def intervals(
        self,
        of_groups: Callable[[PriorT], Mapping[str, Floats]],
        of_whole: Callable[[PriorT], Mapping[str, Floats | float]],
    ) -> dict[str, Interval]:
        """The arrays of `of_groups` begin with the groups."""
        found = []
        for prior in (self.prior, *self.refits):
            own, is_kept = self._counterparts(prior)
            values = {name: value[own] for name, value in of_groups(prior).items()}
            values["weights"] = prior.weights[own] * is_kept
            found.append({**values, **of_whole(prior), "groups": len(prior.weights)})
        return {name: _interval(name, np.array([f[name] for f in found])) for name in found[0]}

    def _counterparts(self, other: PriorT) -> tuple[Array, Array]:
        """For each group of the fit: that of `other` which the same prompts retrieve, and whether
        it is its own. A group that `other` lacks has no weight there, and the nearest one's values.
        """
        from scipy.optimize import linear_sum_assignment
        from scipy.spatial.distance import cdist

        apart = cdist(*(prior.response(self.judging).weights for prior in (self.prior, other)))
        ours, theirs = linear_sum_assignment(apart)
        nearest = apart.argmin(axis=1)
        nearest[ours] = theirs
        return nearest, np.isin(np.arange(len(nearest)), ours)


def _with_error(value: float, stream: str, deviations: BatchDeviations) -> Estimate:
    noise = Noise({stream: VarianceComponents(deviations)})
    return Estimate(value, noise.half_width(), pieces=noise)


def _resampled(rows: RowsT, rng: np.random.Generator) -> tuple[RowsT, Array]:
    """A prompt keeps its role, so that no copy of a fitted one chooses the number of groups."""
    prompts = np.unique(rows.prompt)
    is_choosing = prompts % ROLES == CHOOSING
    drawn = np.concatenate(
        [rng.choice(some, len(some)) for some in (prompts[is_choosing], prompts[~is_choosing])]
    )
    copies = np.bincount(drawn, minlength=prompts[-1] + 1)[rows.prompt]
    return rows.where(np.repeat(np.arange(len(copies)), copies)), drawn


def _interval(name: str, values: Array) -> Interval:
    """`values` are the fit's, and then the refits'."""
    value = values[0]
    if name == "groups":
        return Interval(int(value), int(values.min()), int(values.max()))
    # A new fit and this one both err, which doubles the variance of their difference.
    half_width = quantile(TAIL, REFITS) * np.sqrt(2 * np.mean((values[1:] - value) ** 2, axis=0))
    low, high = np.clip([value - half_width, value + half_width], *limits(name))
    return Interval(value, low, high)
