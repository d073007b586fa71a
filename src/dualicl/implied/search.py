"""Searches a family for the prior with each number of groups, and picks one on other prompts."""

from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.implied.descent import descend

#: As a share of the predictions' variance, a misfit this small is an exact fit.
EXACT = 1e-9
#: And one this small is not worth another group.
NEGLIGIBLE = 1e-5
#: Fewer groups are preferred unless more leave at most this share of their misfit.
WORTH_A_GROUP = 0.8
#: The search ends after this many numbers of groups that were not worth it.
PATIENCE = 3
#: Every start gets a few steps, and the best ones get the rest.
TRIAL_STEPS, FINALISTS, FULL_STEPS = 15, 2, 150
SEARCH_ROWS, FINAL_ROWS = 6000, 30_000


class AnyRows(Protocol):
    """One row for each number that was predicted."""

    @property
    def prompt(self) -> Array: ...
    @property
    def target(self) -> Floats: ...
    def where(self, chosen: Array) -> Self: ...


class AnyPrior(Protocol):
    def flat(self) -> Floats: ...
    def like(self, flat: Floats) -> Self: ...
    def response(self, rows: Any) -> Any:
        """With the `residuals`, their `jacobian`, and each row's `weights` of the groups."""


PriorT = TypeVar("PriorT", bound=AnyPrior)
RowsT = TypeVar("RowsT", bound=AnyRows)


class Fit(NamedTuple, Generic[PriorT]):
    loss: float
    prior: PriorT


def misfit(prior: AnyPrior, rows: AnyRows) -> float:
    return float(np.mean(prior.response(rows).residuals ** 2))


def refined(prior: PriorT, rows: AnyRows, steps: int = FULL_STEPS) -> Fit[PriorT]:
    enough = EXACT**1.5 * rows.target.var()
    loss, flat = descend(lambda flat: prior.like(flat).response(rows), prior.flat(), steps, enough)
    return Fit(loss, prior.like(flat))


def some(rows: RowsT, most: int, rng: np.random.Generator) -> RowsT:
    count = len(rows.target)
    return rows if count <= most else rows.where(np.sort(rng.choice(count, most, replace=False)))


class Search(Generic[PriorT, RowsT]):
    """Half of the prompts are fitted, a quarter choose the number of groups, a quarter judge."""

    def __init__(self, rows: RowsT, rng: np.random.Generator) -> None:
        part = rows.prompt % 4
        choosing, self.judging = rows.where(part == 2), rows.where(part == 3)
        if not all(len(each.target) and np.ptp(each.target) for each in (choosing, self.judging)):
            raise ValueError(
                "the predictions do not vary, so no share of their variance is unexplained"
            )
        self.rows = some(rows.where(part < 2), SEARCH_ROWS, rng)
        self.choosing = some(choosing, FINAL_ROWS, rng)
        self.rng, self._known, self._variance = rng, rows.where(part < 3), choosing.target.var()
        self.exact, self.negligible = (share * self._variance for share in (EXACT, NEGLIGIBLE))
        #: By the number of groups: the best fit so far, and its misfit on the choosing prompts.
        self.fits: dict[int, Fit[PriorT]] = {}
        self.held_out: dict[int, float] = {}

    def starts(self, groups: int) -> Iterator[PriorT]:
        """Where to begin. The fit with one group fewer is known."""
        raise NotImplementedError

    def removals(self, groups: int) -> Iterator[PriorT]:
        """The fit with so many groups, less one."""
        raise NotImplementedError

    def best(self, groups: int | None, most: int) -> tuple[PriorT, RowsT]:
        """The winner, refitted on rows of all prompts but the judging ones; and those rows."""
        prior = self._with_groups(groups) if groups else self._with_best_groups(most)
        known = some(self._known, FINAL_ROWS, self.rng)
        return refined(prior, known).prior, known

    @property
    def by_groups(self) -> dict[int, float]:
        return {n: float(loss / self._variance) for n, loss in sorted(self.held_out.items())}

    def unexplained(self, prior: PriorT) -> tuple[float, float]:
        """On the judging prompts: a ratio of two means over prompts, and its standard error."""
        rows = self.judging
        prompt = np.unique(rows.prompt, return_inverse=True)[1]
        squares = prior.response(rows).residuals ** 2, (rows.target - rows.target.mean()) ** 2
        missed, varied = (np.bincount(prompt, each) for each in squares)
        share = missed.sum() / varied.sum()
        error = (missed - share * varied).std(ddof=1) / varied.mean() / len(missed) ** 0.5
        return float(share), float(error)

    def _with_groups(self, groups: int) -> PriorT:
        for count in range(1, groups + 1):
            self._try(count, self.starts(count))
        if self._score(groups) > self.negligible:  # a spare group often leads out of a poor fit
            self._try(groups + 1, self.starts(groups + 1))
            self._try(groups, self.removals(groups + 1))
        return self.fits[groups].prior

    def _with_best_groups(self, most: int) -> PriorT:
        for count in range(1, most + 1):
            self._try(count, self.starts(count))
            if self._score(count) <= self.negligible or count >= self._chosen() + PATIENCE:
                break
        # A fit with a spare group may only have found what one without it missed.
        while (chosen := self._chosen()) > 1:
            self._try(chosen - 1, self.removals(chosen))
            if self._chosen() >= chosen:
                break
        return self.fits[self._chosen()].prior

    def _score(self, groups: int) -> float:
        """The held-out misfit, unless a rare group shows only in the prompts that were fitted."""
        return max(self.held_out[groups], self.fits[groups].loss)

    def _chosen(self) -> int:
        good = max(min(map(self._score, self.fits)) / WORTH_A_GROUP, self.negligible)
        return min(count for count in self.fits if self._score(count) <= good)

    def _try(self, groups: int, starts: Iterator[PriorT]) -> None:
        trials = [refined(start, self.rows, TRIAL_STEPS) for start in starts]
        for trial in sorted(trials, key=lambda fit: fit.loss)[:FINALISTS]:
            fit = refined(trial.prior, self.rows)
            if groups not in self.fits or fit.loss < self.fits[groups].loss:
                self.fits[groups], self.held_out[groups] = fit, misfit(fit.prior, self.choosing)
            if fit.loss <= self.exact:
                return
