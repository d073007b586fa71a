"""An isotropic mixture's prediction and derivatives as functions of the prior, and their fit."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.implied.descent import EXACT, misfit
from dualicl.implied.search import Search, best_clusters

#: Of each logarithm among the `scales`. It keeps a spread of 0 within a world's limits.
LARGEST_LOG = 30.0
#: In the units of the data: the least spread of tasks that a fit starts from.
LEAST_VARIANCE = 1e-3
#: Where the predictions leave a parameter open, it may move if the misfit grows by this share.
UNNOTICED = 1e-3
#: The log-odds of a weight of about 0.9.
FAR_ODDS = 2.0


class Rows(NamedTuple):
    """One row for each prediction. The examples' Gram matrix G is in its own eigenbasis."""

    prompt: Array
    n: Floats  # inputs, the query included
    x_sum: Floats  # (rows, d)
    axes: Floats  # (rows, d, d): G's eigenvectors, as rows
    spectrum: Floats  # (rows, d)
    query: Floats  # (rows, d), along the axes
    xy: Floats  # (rows, d), along the axes
    target: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats, ks: Array, predictions: Floats) -> Self:
        """`x` is (prompts, n, d), `y` has at least n - 1 columns, and `predictions` one per k."""
        prompts, _, d = x.shape
        gram, xy, parts = np.zeros((prompts, d, d)), np.zeros((prompts, d)), []
        for seen, k in zip([0, *ks], ks, strict=False):
            gram = gram + x[:, seen:k].mT @ x[:, seen:k]
            xy = xy + np.einsum("pei,pe->pi", x[:, seen:k], y[:, seen:k])
            parts.append((gram, xy, x[:, k]))
        gram, xy, query = (np.concatenate(part) for part in zip(*parts, strict=True))
        spectrum, vectors = np.linalg.eigh(gram)
        axes = np.ascontiguousarray(vectors.mT)
        query, xy = (np.einsum("rij,rj->ri", axes, part) for part in (query, xy))
        return cls(
            np.tile(np.arange(prompts), len(ks)),
            np.repeat(ks + 1.0, prompts),
            np.concatenate(x.cumsum(axis=1)[:, ks].swapaxes(0, 1)),
            axes,
            spectrum.clip(min=0),
            query,
            xy,
            predictions.T.ravel(),
        )

    def where(self, chosen: Array) -> "Rows":
        return Rows._make(part[chosen] for part in self)


class Prior(NamedTuple):
    logits: Floats  # (groups,)
    mu: Floats  # (groups, d)
    w: Floats  # (groups, d)
    #: The logarithms of σ_x², σ_y², δ_μ and δ_w.
    scales: Floats

    def flat(self) -> Floats:
        return np.concatenate([part.ravel() for part in self])

    def like(self, flat: Floats) -> "Prior":
        logits, mu, w, scales = np.split(flat, np.cumsum([part.size for part in self[:-1]]))
        centres = (part.reshape(self.w.shape) for part in (mu, w))
        return Prior._make([logits, *centres, scales.clip(-LARGEST_LOG, LARGEST_LOG)])

    def response(self, rows: Rows) -> "Response":
        return Response(self, rows)

    def with_groups(self, chosen: Array) -> "Prior":
        return Prior(self.logits[chosen], self.mu[chosen], self.w[chosen], self.scales)

    @property
    def weights(self) -> Floats:
        weights = np.exp(self.logits - self.logits.max())
        return weights / weights.sum()


class Response:
    """What a prior predicts at each row. Arrays are (groups, rows), or (groups, rows, d)."""

    def __init__(self, prior: Prior, rows: Rows) -> None:
        self.prior, self.rows = prior, rows
        var_x, self.var_y, self.delta_mu, self.delta_w = np.exp(prior.scales)
        d = rows.query.shape[1]
        self.w = (prior.w @ rows.axes.reshape(-1, d).T).reshape(len(prior.w), -1, d)
        self.shrink = 1 / (1 + self.delta_w * rows.spectrum)
        self.pull = (rows.xy - rows.spectrum * self.w) * self.shrink  # A (h - G w)
        self.each = np.einsum("gri,ri->gr", self.w + self.delta_w * self.pull, rows.query)
        self.spread = var_x * (1 + rows.n * self.delta_mu)
        half_squares = (prior.mu**2).sum(axis=1, keepdims=True) / 2
        self.inputs = (prior.mu @ rows.x_sum.T - rows.n * half_squares) / self.spread
        fitted = np.einsum("gri,gri->gr", self.w, self.pull + rows.xy * self.shrink)
        self.labels = fitted / (2 * self.var_y)
        logs = prior.logits[:, None] + self.inputs + self.labels
        self.weights = np.exp(np.maximum(logs - logs.max(axis=0), -200))  # clear of subnormals
        self.weights /= self.weights.sum(axis=0)
        self.predictions: Floats = np.einsum("gr,gr->r", self.weights, self.each)
        self.residuals: Floats = self.predictions - rows.target

    def jacobian(self) -> Floats:
        """(parameters, rows), in the order of `Prior.flat`."""
        rows, weights, (groups, count, d) = self.rows, self.weights, self.w.shape
        by_log_weight = weights * (self.each - self.predictions)
        offsets = rows.x_sum.T - rows.n * self.prior.mu[..., None]
        by_mu = (by_log_weight / self.spread)[:, None] * offsets
        shrunk_query = rows.query * self.shrink
        along_axes = weights[..., None] * shrunk_query
        along_axes += (by_log_weight / self.var_y)[..., None] * self.pull
        by_w = (along_axes.swapaxes(0, 1) @ rows.axes).reshape(count, groups * d).T
        by_var_x = -np.einsum("gr,gr->r", by_log_weight, self.inputs)
        by_var_y = -np.einsum("gr,gr->r", by_log_weight, self.labels)
        by_delta_mu = by_var_x * (1 - 1 / (1 + rows.n * self.delta_mu))
        # The labels' evidence gains |A (h - G w)|² / 2σ_y², but for a term that all groups share.
        by_delta_w = np.einsum("gr,gri,ri->r", weights, self.pull, shrunk_query)
        by_delta_w += np.einsum("gr,gr->r", by_log_weight, np.vecdot(self.pull, self.pull)) / (
            2 * self.var_y
        )
        by_scales = [by_var_x, by_var_y, by_delta_mu, self.delta_w * by_delta_w]
        return np.vstack([by_log_weight, by_mu.reshape(-1, count), by_w, *by_scales])


class Clues(NamedTuple):
    """What the prompts themselves suggest. It gives the starts, and what fits leave open."""

    #: (prompts, 2, d): each one's mean input, and its ridge estimate of w.
    tasks: Floats
    scales: Floats
    mean_input: Floats


class LinearSearch(Search[Prior, Rows]):
    most_groups, additions = 12, 3

    def __init__(self, rows: Rows, clues: Clues, rng: np.random.Generator) -> None:
        super().__init__(rows, rng)
        self.clues = clues

    def starts(self, groups: int) -> Iterator[Prior]:
        yield from self._clustered(groups)
        if groups == 1:
            return
        fewer = self.fits[groups - 1].prior
        response = Response(fewer, self.rows)
        squares = response.residuals**2 + self.exact
        # A new group: where a badly predicted prompt lies, or beside the group that does worst.
        chances = squares / squares.sum()
        for prompt in self.rng.choice(self.rows.prompt, self.additions, p=chances):
            mu, w = self.clues.tasks[prompt]
            added = _with_group(fewer, np.log(1 / groups), mu, w)
            yield added._replace(scales=(added.scales + self.clues.scales) / 2)
        worst = int((response.weights @ squares).argmax())
        mu, w = 0.3 * self.rng.standard_normal((2, fewer.w.shape[1]))
        yield _with_group(
            fewer, np.log(fewer.weights[worst]), fewer.mu[worst] + mu, fewer.w[worst] + w
        )

    def settled(self, prior: Prior, rows: Rows) -> Prior:
        return super().settled(_nearest_to_prompts(prior, self.clues, rows), rows)

    def _clustered(self, groups: int) -> Iterator[Prior]:
        """Clusters of the prompts' tasks: by mu and w, and by each alone."""
        tasks = self.clues.tasks[np.unique(self.rows.prompt)]
        log_var_x, log_var_y, *_ = self.clues.scales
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

    def without(self, prior: Prior, gone: int) -> Prior:
        """The group is dropped, or merged into its nearest if the fit suffers less by that."""
        rest, centres = super().without(prior, gone), np.hstack([prior.mu, prior.w])
        nearest = np.delete(((centres - centres[gone]) ** 2).sum(axis=1), gone).argmin()
        merged = rest.logits.copy()
        merged[nearest] = np.logaddexp(merged[nearest], prior.logits[gone])
        return min(rest, rest._replace(logits=merged), key=lambda p: misfit(p, self.rows))


def _unnoticed(prior: Prior, rows: Rows) -> float:
    return float((1 + UNNOTICED) * misfit(prior, rows) + 1e-12 * rows.target.var())


def has_idle_weight(prior: Prior, rows: Rows) -> bool:
    """Whether some group may get a far larger or smaller weight, and predict as well."""
    allowed, each = _unnoticed(prior, rows) + EXACT * rows.target.var(), np.eye(len(prior.w))
    for own, weight in zip(each, prior.weights, strict=True):
        others = np.logaddexp.reduce(prior.logits[own == 0])
        moved = np.where(own, others + (FAR_ODDS if weight < 0.5 else -FAR_ODDS), prior.logits)
        if misfit(prior._replace(logits=moved), rows) <= allowed:
            return True
    return False


def _nearest_to_prompts(prior: Prior, clues: Clues, rows: Rows) -> Prior:
    """Among the priors that predict alike, the one whose inputs are most like the prompts'.

    Predictions see only the differences between groups of a = mu / σ_x² and b = |mu|² / 2σ_x². So
    mu may become v a + c, for a variance v and a vector c, if v |a|² / 2 + a·c keeps b's.
    """
    var_x, weights = np.exp(prior.scales[0]), prior.weights
    centre = weights @ prior.mu
    a = (prior.mu - centre) / var_x
    half_squares = (a**2).sum(axis=1) / 2
    wanted, seen = var_x * half_squares + a @ centre, clues.mean_input
    allowed = _unnoticed(prior, rows)
    for v in (np.exp(clues.scales[0]), var_x):
        gaps = wanted - v * half_squares - a @ seen
        for rank_tolerance in (1.0, 1e-3, 1e-9):
            c = seen + np.linalg.pinv(a - a.mean(axis=0), rank_tolerance) @ (gaps - gaps.mean())
            moved = prior._replace(mu=v * a + c, scales=np.r_[np.log(v), prior.scales[1:]])
            if misfit(moved, rows) <= allowed:
                return moved
    return prior


def _with_group(prior: Prior, logit: float, mu: Floats, w: Floats) -> Prior:
    logits = prior.logits - np.logaddexp.reduce(prior.logits)
    return Prior(
        np.append(logits, logit), np.vstack([prior.mu, mu]), np.vstack([prior.w, w]), prior.scales
    )
