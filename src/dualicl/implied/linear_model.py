"""An isotropic mixture's posterior mean, and its derivatives, as a function of the prior."""

from typing import NamedTuple, Self

import numpy as np

from dualicl.core.records import Array, Floats

#: Of each logarithm among the `scales`. It keeps a spread of 0 within a world's limits.
LARGEST_LOG = 30.0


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
