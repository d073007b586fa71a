"""Searches a family for the prior with each number of groups, and picks one on other prompts."""

import warnings
from collections.abc import Iterator
from typing import Generic, Self

import numpy as np

from dualicl.core.records import Floats
from dualicl.implied.descent import EXACT, Fit, PriorT, RowsT, misfit, refined

#: As a share of the predictions' variance, a misfit this small is not worth another group.
NEGLIGIBLE = 1e-5
#: More groups must leave at most this share of the misfit, and explain this much more of the
#: predictions' variance: a spare group can always mimic some of a model's small errors.
WORTH_A_GROUP, LEAST_GAIN = 0.8, 0.02
#: Or they leave at most this share, however little that is, as a group that was missing does.
DECISIVE = 0.25
#: Either must hold beyond so many standard errors.
DOUBT = 2
#: The search ends after this many numbers of groups that were not worth it; a refit's sooner.
PATIENCE, REFIT_PATIENCE = 3, 2
#: Every start gets a few steps, and the best ones get the rest.
TRIAL_STEPS, FINALISTS, FULL_STEPS = 15, 2, 150
SEARCH_ROWS, FINAL_ROWS = 6000, 30_000
#: A refit searches on fewer rows: this many, or this many for each parameter.
REFIT_ROWS, ROWS_PER_PARAMETER = 1500, 40
#: A prompt's number, modulo 4, gives its role. Half are fitted, a quarter choose the number of
#: groups, and a quarter judge the result.
ROLES, CHOOSING, JUDGING = 4, 2, 3
#: A small group is missed by most single runs.
RUNS, STEPS = 12, 10


def some(rows: RowsT, most: int, rng: np.random.Generator) -> RowsT:
    count = len(rows.target)
    return rows if count <= most else rows.where(np.sort(rng.choice(count, most, replace=False)))


class Search(Generic[PriorT, RowsT]):
    most_groups: int
    #: How many places are tried for a new group. One more is tried of the groups to remove.
    additions: int

    def __init__(self, rows: RowsT, rng: np.random.Generator) -> None:
        """`rows` are of all prompts but the judging ones."""
        is_choosing = rows.prompt % ROLES == CHOOSING
        self.rows = some(rows.where(~is_choosing), SEARCH_ROWS, rng)
        self.choosing = some(rows.where(is_choosing), FINAL_ROWS, rng)
        self.rng, self._known = rng, some(rows, FINAL_ROWS, rng)
        self._variance, self._doubt = float(self.choosing.target.var()), DOUBT
        #: By the number of groups: the best fit so far, and each choosing prompt's part of its
        #: misfit.
        self.fits: dict[int, Fit[PriorT]] = {}
        self.held_out: dict[int, Floats] = {}

    @property
    def exact(self) -> float:
        return EXACT * self._variance

    def starts(self, groups: int) -> Iterator[PriorT]:
        """Where to begin. The fit with one group fewer is known."""
        raise NotImplementedError

    def removals(self, groups: int) -> Iterator[PriorT]:
        """The fit with so many groups, less one: the few ways in which it suffers least."""
        rests = (self.without(self.fits[groups].prior, gone) for gone in range(groups))
        return iter(sorted(rests, key=lambda rest: misfit(rest, self.rows))[: self.additions + 1])

    def without(self, prior: PriorT, gone: int) -> PriorT:
        return prior.with_groups(np.arange(len(prior.logits)) != gone)

    def settled(self, prior: PriorT, rows: RowsT) -> PriorT:
        """With its groups in order of falling weight, and conventions for what is left open."""
        return prior.with_groups(np.argsort(-prior.logits, kind="stable"))

    def best(self, groups: int | None, expected: int = 0) -> PriorT:
        """The winner, refitted on all the rows. A refit tries up to `expected` groups."""
        prior = self._with_groups(groups) if groups else self._with_best_groups(expected)
        return self.settled(refined(prior, self._known, FULL_STEPS).prior, self._known)

    def again(self, first: Self, groups: int | None, is_lenient: bool) -> PriorT:
        """A quicker search. It starts from nothing that `first` found, or it would stay there.

        A lenient one takes more groups on any evidence, as a luckier sample would.
        """
        self._variance, self._doubt = first._variance, 0 if is_lenient else DOUBT
        parameters = len(first.fits[groups or first._chosen()].prior.flat())
        self.rows = some(self.rows, max(REFIT_ROWS, ROWS_PER_PARAMETER * parameters), self.rng)
        return self.best(groups, first._last_gain() + 1)

    @property
    def by_groups(self) -> dict[int, float]:
        return {n: float(self.held_out[n].sum() / self._variance) for n in sorted(self.held_out)}

    def _with_groups(self, groups: int) -> PriorT:
        for count in range(1, groups + 1):
            self._try(count, self.starts(count))
        if not self._is_good_enough(groups):  # a spare group often leads out of a poor fit
            self._try(groups + 1, self.starts(groups + 1))
            self._try(groups, self.removals(groups + 1))
        return self.fits[groups].prior

    def _with_best_groups(self, expected: int) -> PriorT:
        for count in range(1, self.most_groups + 1):
            self._try(count, self.starts(count))
            if expected:
                last = max(expected, self._chosen() + REFIT_PATIENCE)
            else:
                last = self._last_gain() + PATIENCE
            if self._is_good_enough(count) or count >= last:
                break
        # A fit with a spare group may only have found what one without it missed.
        while (chosen := self._chosen()) > 1:
            self._try(chosen - 1, self.removals(chosen))
            if self._chosen() >= chosen:
                break
        return self.fits[self._chosen()].prior

    def _score(self, groups: int) -> float:
        """The held-out misfit, unless a rare group shows only in the prompts that were fitted."""
        return max(float(self.held_out[groups].sum()), self.fits[groups].loss)

    def _is_good_enough(self, groups: int) -> bool:
        return self._score(groups) <= NEGLIGIBLE * self._variance

    def _beats(self, more: int, fewer: int) -> bool:
        if self._is_good_enough(fewer):
            return False
        ratio = self._score(more) / self._score(fewer)
        parts = self.held_out[more] - ratio * self.held_out[fewer]
        error = float(parts.std()) * len(parts) ** 0.5 / self._score(fewer)
        gaining = 1 - LEAST_GAIN * self._variance / self._score(fewer)
        return ratio + self._doubt * error < max(DECISIVE, min(WORTH_A_GROUP, gaining))

    def _last_gain(self) -> int:
        """The number of groups past which there is no sign of a gain, however doubtful."""
        good = min(map(self._score, self.fits)) / WORTH_A_GROUP
        return min(count for count in self.fits if self._score(count) <= good)

    def _chosen(self) -> int:
        """The fewest groups that no larger number beats."""
        return min(n for n in self.fits if not any(self._beats(m, n) for m in self.fits if m > n))

    def _try(self, groups: int, starts: Iterator[PriorT]) -> None:
        trials = [refined(start, self.rows, TRIAL_STEPS) for start in starts]
        for trial in sorted(trials, key=lambda fit: fit.loss)[:FINALISTS]:
            fit = refined(trial.prior, self.rows, FULL_STEPS)
            if groups not in self.fits or fit.loss < self.fits[groups].loss:
                squares = fit.prior.response(self.choosing).residuals ** 2
                prompt = np.unique(self.choosing.prompt, return_inverse=True)[1]
                self.fits[groups] = fit
                self.held_out[groups] = np.bincount(prompt, squares) / len(squares)
            if fit.loss <= self.exact:
                return


def best_clusters(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(points, count): 1 where a point belongs to a cluster. A cluster may be empty."""
    from scipy.cluster.vq import kmeans2

    distinct = min(count, len(np.unique(points, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster
        runs = [kmeans2(points, distinct, STEPS, minit="++", seed=rng) for _ in range(RUNS)]
    _, labels = min(runs, key=lambda run: ((points - run[0][run[1]]) ** 2).sum())
    return np.eye(count)[labels]
