"""Searches for the prior with each number of groups, and picks one on other prompts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dualicl.core.records import Floats
from dualicl.implied.clustering import best_clusters
from dualicl.implied.descent import descend
from dualicl.implied.linear_model import Prior, Response, Rows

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
ADDITIONS = 3
#: In the units of the data: the least spread of tasks that a fit starts from.
LEAST_VARIANCE = 1e-3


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
        self.exact, self.negligible = (s * choosing.target.var() for s in (EXACT, NEGLIGIBLE))
        #: By the number of groups: the best fit so far, and its misfit on the choosing prompts.
        self.fits: dict[int, Fit] = {}
        self.held_out: dict[int, float] = {}

    def with_groups(self, groups: int) -> Prior:
        for count in range(1, groups + 1):
            self._try(count, self._starts(count))
        if self._score(groups) > self.negligible:  # a spare group often leads out of a poor fit
            self._try(groups + 1, self._starts(groups + 1))
            self._try(groups, self._removals(groups + 1))
        return self.fits[groups].prior

    def with_best_groups(self, most: int) -> Prior:
        for count in range(1, most + 1):
            self._try(count, self._starts(count))
            if self._score(count) <= self.negligible or count >= self._chosen() + PATIENCE:
                break
        # A fit with a spare group may only have found what one without it missed.
        while (chosen := self._chosen()) > 1:
            self._try(chosen - 1, self._removals(chosen))
            if self._chosen() >= chosen:
                break
        return self.fits[self._chosen()].prior

    def _score(self, groups: int) -> float:
        """The held-out misfit, unless a rare group shows only in the prompts that were fitted."""
        return max(self.held_out[groups], self.fits[groups].loss)

    def _chosen(self) -> int:
        good = max(min(map(self._score, self.fits)) / WORTH_A_GROUP, self.negligible)
        return min(count for count in self.fits if self._score(count) <= good)

    def _try(self, groups: int, starts: Iterator[Prior]) -> None:
        trials = [refined(start, self.rows, TRIAL_STEPS) for start in starts]
        for trial in sorted(trials, key=lambda fit: fit.loss)[:FINALISTS]:
            fit = refined(trial.prior, self.rows)
            if groups not in self.fits or fit.loss < self.fits[groups].loss:
                self.fits[groups], self.held_out[groups] = fit, misfit(fit.prior, self.choosing)
            if fit.loss <= self.exact:
                return

    def _starts(self, groups: int) -> Iterator[Prior]:
        yield from self._clustered(groups)
        if groups == 1:
            return
        fewer = self.fits[groups - 1].prior
        response = Response(fewer, self.rows)
        squares = response.residuals**2 + self.exact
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

    def _clustered(self, groups: int) -> Iterator[Prior]:
        """Clusters of the prompts' tasks: by mu and w, and by each alone."""
        tasks, (log_var_x, log_var_y, *_) = (
            self.clues.tasks[np.unique(self.rows.prompt)],
            self.clues.scales,
        )
        for points in (tasks, tasks[:, 0], tasks[:, 1])[: 3 if groups > 1 else 1]:
            members = best_clusters(points.reshape(len(tasks), -1), groups, self.rng)
            sizes = members.sum(axis=0) + 0.1
            centres = np.einsum("pg,pai->gai", members / sizes, tasks)
            start = Prior(
                np.log(sizes / sizes.sum()), centres[:, 0], centres[:, 1], self.clues.scales
            )
            yield start
            # With the clusters' own spreads too, whose medians ignore a few poor estimates of w.
            squares = (tasks - centres[members.argmax(axis=1)]) ** 2
            var_mu, var_w = np.log(np.median(squares, axis=(0, 2)) + LEAST_VARIANCE)
            yield start._replace(
                scales=np.r_[log_var_x, log_var_y, var_mu - log_var_x, var_w - log_var_y]
            )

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
