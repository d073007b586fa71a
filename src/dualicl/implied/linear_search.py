"""Searches for the prior with each number of groups, and picks one on other prompts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats
from dualicl.implied.descent import descend
from dualicl.implied.linear_model import Prior, Response, Rows

#: As a share of the predictions' variance, a misfit this small is an exact fit.
EXACT = 1e-9
#: Fewer groups are preferred unless more leave at most this share of their misfit.
WORTH_A_GROUP = 0.8
#: The search ends after this many numbers of groups that were not worth it.
PATIENCE = 2
#: Every start gets a few steps, and the best ones get the rest.
TRIAL_STEPS, FINALISTS, FULL_STEPS = 10, 2, 150
SEARCH_ROWS, FINAL_ROWS = 4000, 30_000
CLUSTERING_STEPS, CLUSTERINGS, ADDITIONS = 20, 2, 3


class Fit(NamedTuple):
    loss: float
    prior: Prior


class Clues(NamedTuple):
    """What the prompts themselves suggest. It only chooses where fits start."""

    #: (prompts, 2, d): each one's mean input, and its ridge estimate of w.
    tasks: Floats
    scales: Floats


def misfit(prior: Prior, rows: Rows) -> float:
    return float(np.mean(Response(prior, rows).residuals ** 2))


def refined(prior: Prior, rows: Rows, steps: int = FULL_STEPS) -> Fit:
    enough = EXACT**1.5 * rows.target.var()
    loss, flat = descend(lambda flat: Response(prior.like(flat), rows), prior.flat(), steps, enough)
    return Fit(loss, prior.like(flat))


def some(rows: Rows, most: int, rng: np.random.Generator) -> Rows:
    count = len(rows.target)
    return rows if count <= most else rows.where(np.sort(rng.choice(count, most, replace=False)))


class Search:
    def __init__(
        self, fitting: Rows, choosing: Rows, clues: Clues, rng: np.random.Generator
    ) -> None:
        self.rows, self.choosing = some(fitting, SEARCH_ROWS, rng), some(choosing, FINAL_ROWS, rng)
        self.clues, self.rng = clues, rng
        self.floor = EXACT * choosing.target.var()
        #: By the number of groups: the best fit so far, and its misfit on the choosing prompts.
        self.fits: dict[int, Fit] = {}
        self.held_out: dict[int, float] = {}

    def with_groups(self, groups: int) -> Prior:
        for count in range(1, groups + 1):
            self._try(count, self._starts(count))
        if self.held_out[groups] > self.floor:  # a spare group often leads out of a poor fit
            self._try(groups + 1, self._starts(groups + 1))
            self._try(groups, self._removals(groups + 1))
        return self.fits[groups].prior

    def with_best_groups(self, most: int) -> Prior:
        for count in range(1, most + 1):
            self._try(count, self._starts(count))
            if self.held_out[count] <= self.floor or count >= self._chosen() + PATIENCE:
                break
        # A fit with a spare group may only have found what one without it missed.
        while (chosen := self._chosen()) > 1:
            self._try(chosen - 1, self._removals(chosen))
            if self._chosen() >= chosen:
                break
        return self.fits[self._chosen()].prior

    def _chosen(self) -> int:
        good = max(min(self.held_out.values()) / WORTH_A_GROUP, self.floor)
        return min(count for count, loss in self.held_out.items() if loss <= good)

    def _try(self, groups: int, starts: Iterator[Prior]) -> None:
        trials = [refined(start, self.rows, TRIAL_STEPS) for start in starts]
        for trial in sorted(trials, key=lambda fit: fit.loss)[:FINALISTS]:
            fit = refined(trial.prior, self.rows)
            if groups not in self.fits or fit.loss < self.fits[groups].loss:
                self.fits[groups], self.held_out[groups] = fit, misfit(fit.prior, self.choosing)
            if fit.loss <= self.floor:
                return

    def _starts(self, groups: int) -> Iterator[Prior]:
        for _ in range(CLUSTERINGS if groups > 1 else 1):
            yield self._clustered(groups)
        if groups == 1:
            return
        fewer = self.fits[groups - 1].prior
        response = Response(fewer, self.rows)
        squares = response.residuals**2 + self.floor
        # A new group: where a badly predicted prompt lies, or beside the group that does worst.
        for prompt in self.rng.choice(self.rows.prompt, ADDITIONS, p=squares / squares.sum()):
            mu, w = self.clues.tasks[prompt]
            added = _with_group(fewer, np.log(1 / groups), mu, w)
            yield added._replace(scales=(added.scales + self.clues.scales) / 2)
        worst = int((response.weights @ squares).argmax())
        mu, w = 0.3 * self.rng.standard_normal((2, fewer.w.shape[1]))
        yield _with_group(
            fewer, np.log(fewer.weights[worst]), fewer.mu[worst] + mu, fewer.w[worst] + w
        )

    def _clustered(self, groups: int) -> Prior:
        """k-means++ on the prompts' tasks."""
        points = self.clues.tasks[np.unique(self.rows.prompt)]
        centres = points[self.rng.integers(len(points), size=1)]

        def distances() -> Floats:
            return ((points[:, None] - centres) ** 2).sum(axis=(2, 3))

        while len(centres) < groups:
            far = distances().min(axis=1) + 1e-12
            centres = np.concatenate(
                [centres, points[self.rng.choice(len(far), 1, p=far / far.sum())]]
            )
        for _ in range(CLUSTERING_STEPS):
            members = np.eye(groups)[distances().argmin(axis=1)]
            sizes = members.sum(axis=0) + 0.1
            centres = (np.einsum("pg,pai->gai", members, points) + 0.1 * centres) / sizes[
                :, None, None
            ]
        return Prior(np.log(sizes / sizes.sum()), centres[:, 0], centres[:, 1], self.clues.scales)

    def _removals(self, groups: int) -> Iterator[Prior]:
        """The few groups without which, or merged into their nearest, the fit suffers least."""
        prior, found = self.fits[groups].prior, []
        centres = np.hstack([prior.mu, prior.w])
        for gone in range(groups):
            rest = Prior._make(
                [*(np.delete(part, gone, axis=0) for part in prior[:3]), prior.scales]
            )
            nearest = np.delete(((centres - centres[gone]) ** 2).sum(axis=1), gone).argmin()
            merged = rest.logits.copy()
            merged[nearest] = np.logaddexp(merged[nearest], prior.logits[gone])
            found.append(
                min(rest, rest._replace(logits=merged), key=lambda p: misfit(p, self.rows))
            )
        return iter(sorted(found, key=lambda p: misfit(p, self.rows))[: ADDITIONS + 1])


def _with_group(prior: Prior, logit: float, mu: Floats, w: Floats) -> Prior:
    logits = prior.logits - np.logaddexp.reduce(prior.logits)
    return Prior(
        np.append(logits, logit), np.vstack([prior.mu, mu]), np.vstack([prior.w, w]), prior.scales
    )
