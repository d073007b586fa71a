"""Finds the tilts under which a rival group draws level with the usual winner."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.prompts.shared.tilts import MAX_TILTS, Search, Tilts

MAX_KS, ROUNDS = 40, 4
#: A rival is rare if it has under this many wins, and under this share of all.
RARE_WINS, RARE_SHARE = 100, 0.05
#: It matters if a win costs this many usual losses, and all its wins move the risk by this share
#: of a plain mean's error. Statistics have about a tenth of that error.
COSTLY = {"sequences": 200, "statistics": 30}
NOTICEABLE = {"sequences": 0.2, "statistics": 0.02}
#: Wins that are rarer than this are lost in the rounding of a squared error.
LEAST_CHANCE = 1e-30


class Tasks(NamedTuple):
    """What prompts come from: x = mu + sd_x z and y = w·x + sd_y e, with w near a centre."""

    shares: Floats  # (tasks,)
    mu: Floats  # (tasks, d)
    w: Floats  # (tasks, d)
    root_w: Floats  # (tasks, d, d), of the spread's covariance
    sd_x: Floats  # (d,)
    sd_y: float


class _Fit(NamedTuple):
    """Of a group to k examples with given second moments of u. Each has a first axis of cases."""

    log_evidence: Floats
    w: Floats
    cov_w: Floats
    #: The matrix H for which one more example lowers the log evidence by u'Hu / 2.
    form: Floats
    #: The same for an input without its label.
    query_form: Floats


class _Cases:
    """Each is a k, a task and a group."""

    def __init__(self, world: Any, tasks: Tasks, k: Array, task: Array, group: Array) -> None:
        d, count = world.d, len(k)
        self.k, self.w, self.sd_y = k[:, None, None].astype(float), tasks.w[task], tasks.sd_y
        self.x = np.zeros((count, d, d + 2))
        self.x[..., 0], self.x[..., 1:-1] = tasks.mu[task], np.diag(tasks.sd_x)
        self.centre_mu, self.centre_w = (part[group] for part in world.centres)
        self.root_mu, self.root_w, root_x = (
            spread.roots(world.groups, d)[group] for spread in world.spreads[:3]
        )
        self.sigma_y = world.spreads.y.sigmas(world.groups)[group, None, None]
        self.whiten = np.linalg.inv(root_x)
        scale = (k + 1) * np.linalg.slogdet(root_x)[1] + k * np.log(self.sigma_y[:, 0, 0])
        self.constant = np.log(world.shares[group]) - scale

    def fit(self, moments: Floats) -> _Fit:
        """Two ridge regressions, on residuals in units of their noise: of x on 1, and of y on x."""
        of_x = self.x.copy()
        of_x[..., 0] -= self.centre_mu
        of_y = (self.w - self.centre_w)[:, None] @ self.x
        of_y[..., -1] = self.sd_y
        of_x, of_y = self.whiten @ of_x, of_y / self.sigma_y
        slopes_mu, slopes_w = self.whiten @ self.root_mu, self.root_w.mT @ self.x / self.sigma_y
        identity = np.eye(self.x.shape[1])
        precision_mu = identity + self.k * slopes_mu.mT @ slopes_mu
        precision_w = identity + self.k * slopes_w @ moments @ slopes_w.mT
        cov_mu, cov_w = np.linalg.pinv([precision_mu, precision_w], hermitian=True)
        shift_mu = cov_mu @ (self.k * slopes_mu.mT @ of_x @ moments[..., :1])
        shift_w = cov_w @ (self.k * slopes_w @ moments @ of_y.mT)
        of_x[..., :1] -= slopes_mu @ shift_mu
        of_y -= shift_w.mT @ slopes_w
        query_form = of_x.mT @ of_x
        form = query_form + of_y.mT @ of_y
        misfit = (self.k * form * moments).sum(axis=(1, 2))
        for shift, precision in ((shift_mu, precision_mu), (shift_w, precision_w)):
            misfit += (shift**2).sum(axis=(1, 2)) + np.linalg.slogdet(precision)[1]
        w = self.centre_w + (self.root_w @ shift_w)[..., 0]
        cov_w = self.root_w @ cov_w @ self.root_w.mT
        return _Fit(self.constant - misfit / 2, w, cov_w, form, query_form)

    def loss(self, miss: Floats) -> Floats:
        """The risk of weights that are off by `miss`, (cases, d, any), summed over its columns."""
        return np.asarray(((self.x.mT @ miss) ** 2).sum(axis=(1, 2)))

    def usual_loss(self, fit: _Fit, root_w: Floats, target: Floats | None) -> Floats:
        """The lesser of the risk and the retrieval risk, where this group has all the weight."""
        gain = fit.cov_w @ self.x * self.k**0.5 / self.sigma_y**2
        learnt = self.k**0.5 * gain @ self.x.mT @ root_w
        risk = self.loss((fit.w - self.w)[..., None]) + self.loss(root_w - learnt)
        if target is not None:
            risk = np.minimum(risk, self.loss((fit.w - target)[..., None]) + self.loss(learnt))
        return risk + self.loss(self.sd_y * gain)


class _Family:
    """For each case and each of its t, the Gaussian with a density of φ(u) exp(-t u'Hu / 2)."""

    def __init__(self, form: Floats, t: Floats) -> None:
        values, self.vectors = np.linalg.eigh(form[:, 1:, 1:])
        linear, t = form[:, :1, 1:] @ self.vectors, t[..., None]
        self.variances = 1 / np.clip(1 + t * values[:, None], 1e-3, 1e10)
        self.means = -t * linear * self.variances
        squares = self.variances + self.means**2
        #: The mean of u'Hu / 2, and the KL divergence from φ.
        self.cost = (
            form[:, 0, :1] + (values[:, None] * squares + 2 * linear * self.means).sum(2)
        ) / 2
        self.divergence = (squares - 1 - np.log(self.variances)).sum(axis=2) / 2

    def member(self, index: Array) -> tuple[Floats, Floats]:
        """The mean and covariance of (z, e) at one t for each case."""
        at = np.arange(len(index)), index
        covariance = self.vectors * self.variances[at][:, None] @ self.vectors.mT
        return self.vectors @ self.means[at][..., None], covariance


def _matrix(mean: Floats, covariance: Floats) -> Floats:
    """The tilt that gives (z, e) this Gaussian."""
    ones = np.ones((len(mean), 1, 1))
    return np.block([[ones, 0 * mean.mT], [mean, np.linalg.cholesky(covariance)]])


def _tilt(usual: _Cases, rival: _Cases) -> tuple[Floats, Floats, Floats, Floats]:
    """For each case, the tilts of the examples and the query from which most of the rival's squared
    weight comes; the log of that weight; and their KL divergence from the plain distribution.

    The log-odds are about linear in the moments, so this is an exponential tilt. The groups'
    centres shift with it, which takes a few rounds.
    """
    k, moments = usual.k[..., 0], np.eye(usual.x.shape[2])
    for _ in range(ROUNDS):
        a, b = usual.fit(moments), rival.fit(moments)
        form = b.form - a.form
        start = b.log_evidence - a.log_evidence + (usual.k * form * moments).sum((1, 2)) / 2
        least = 1e-3 / np.maximum(np.abs(form[:, 1:]).max(axis=(1, 2)), 1)
        t = np.geomspace(least, 2, 160, axis=1)
        examples, query = _Family(form, t), _Family(b.query_form - a.query_form, t)
        log_odds = start[:, None] - k * examples.cost - query.cost
        divergence = k * examples.divergence + query.divergence
        log_weight = -2 * np.logaddexp(0, -log_odds) - divergence
        best = log_weight.argmax(axis=1)
        matrix = _matrix(*examples.member(best))
        moments = matrix @ matrix.mT
    costly = _size_biased(*query.member(best), usual.x.mT @ (b.w - a.w)[..., None])
    matrices = np.array([matrix, _matrix(*costly)])
    matrices[..., -1, -1] = 1  # it would scale the labels' residual, which statistics lack
    return *matrices, *(part[np.arange(len(best)), best] for part in (log_weight, divergence))


def _size_biased(mean: Floats, covariance: Floats, gap: Floats) -> tuple[Floats, Floats]:
    """A Gaussian like this one weighted by the loss (gap·u)², but nowhere narrower."""
    toward = covariance @ gap[:, 1:]
    centre, variance = gap[:, :1] + gap[:, 1:].mT @ mean, gap[:, 1:].mT @ toward
    loss = np.maximum(centre**2 + variance, 1e-150)
    widening = 2 * np.maximum(variance - centre**2, 0) / loss**2
    return mean + 2 * centre / loss * toward, covariance + widening * toward @ toward.mT


@np.errstate(all="ignore")
def search(
    world: Any, tasks: Tasks, ks: Sequence[int], count: int, form: str, target_group: int | None
) -> Search:
    """Empty where plain draws are enough, as they are for most curves."""
    solved = _spread_out([k for k in ks if k])
    if not solved:
        return Search()
    shape = len(solved), len(tasks.shares), world.groups
    place, task, group = np.indices(shape).reshape(3, -1)
    k = np.array(solved)[place]
    every = _Cases(world, tasks, k, task, group)
    fit = every.fit(np.eye(world.d + 2))
    winner = np.repeat(fit.log_evidence.reshape(-1, world.groups).argmax(axis=1), world.groups)
    its_case = np.arange(len(k)) - group + winner
    target = world.centres[1][target_group - 1] if target_group else None
    losses = every.usual_loss(fit, tasks.root_w[task], target)[its_case]
    usual = (losses.reshape(shape)[..., 0] @ tasks.shares)[place]
    cost = every.loss((fit.w - fit.w[its_case])[..., None])

    rivals = np.flatnonzero(cost > COSTLY[form] * usual)
    if not len(rivals):
        return Search()
    place, task, usual, cost = place[rivals], task[rivals], usual[rivals], cost[rivals]
    sides = (_Cases(world, tasks, k[rivals], task, side[rivals]) for side in (winner, group))
    examples, query, log_weight, divergence = _tilt(*sides)
    slack = 1 + 2 * np.sqrt(np.abs(divergence))  # about that of Chernoff's bound
    chance = tasks.shares[task] * np.exp(log_weight) / slack
    added = chance * cost / np.maximum(usual, LEAST_CHANCE * cost)
    is_wanted = (added > NOTICEABLE[form] / math.sqrt(count)) & (chance > LEAST_CHANCE)
    is_rare = np.exp(-divergence) / slack < min(RARE_WINS / count, RARE_SHARE)
    is_wanted &= np.isin(place, place[is_wanted & is_rare])

    found = {}
    for number in np.unique(place[is_wanted]):
        own = np.flatnonzero(is_wanted & (place == number))
        own = own[np.argsort(-added[own], kind="stable")[:MAX_TILTS]]
        own = own[added[own] > 1e-4 * added[own[0]]]
        shares = np.sqrt(added[own])
        found[solved[number]] = Tilts(examples[own], query[own], shares / shares.sum())
    nearest = {k: min(solved, key=lambda at: abs(math.log(at / k))) for k in ks if k}
    tilts = {k: found[at] for k, at in nearest.items() if at in found}
    # Where they carry the risk, its whole error is theirs.
    return Search(tilts, 1 / 4 if added[is_wanted].max() > 1 else 1 / 16) if tilts else Search()


def _spread_out(ks: list[int]) -> list[int]:
    if len(ks) <= MAX_KS:
        return ks
    marks = np.searchsorted(ks, np.geomspace(ks[0], ks[-1], MAX_KS).round())
    return sorted({ks[mark] for mark in marks})
