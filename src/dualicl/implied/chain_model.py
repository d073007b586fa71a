"""A Markov mixture's prediction and its derivatives as functions of the prior, and their fit.

With a discount γ, a symbol that was seen `age` steps before the last counts for γ^age. That is the
exact posterior under a likelihood whose terms are raised to those powers.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from dualicl.core.records import Array, Floats
from dualicl.implied.search import Search, best_clusters
from dualicl.worlds.shared.contexts import next_context

#: Of log alpha. Beyond them a group is as good as a fixed chain, or as one that only repeats.
LEAST_LOG, LARGEST_LOG = -7.0, 9.0
#: Of the logarithm of the discount, and of what the oldest symbol may count for.
LEAST_LOG_DISCOUNT, LARGEST_LOG_COUNT = -7.0, 10.0
#: The sums of a row of alpha from which a new group starts: one that learns fast, and one slow.
STRENGTHS = (2.0, 20.0)


class Rows(NamedTuple):
    """One row for each predicted probability. Of two symbols, only the first's is needed."""

    prompt: Array
    #: (rows, ages): each earlier symbol's cell of the table, the latest first; then -1.
    history: Array
    context: Array
    symbol: Array
    #: The symbol's mean probability, which is taken off so that it is no part of the variance.
    offset: Floats
    target: Floats

    @classmethod
    def of(cls, y: Array, ks: Array, probabilities: Floats, contexts: int) -> Self:
        """`y` is (prompts, at least the last k), and `probabilities` is (prompts, k, symbols)."""
        prompts, _, symbols = probabilities.shape
        context = np.zeros((prompts, ks[-1] + 1), np.int64)
        for k in range(ks[-1]):
            context[:, k + 1] = next_context(context[:, k], y[:, k], contexts, symbols)
        cells = np.c_[context[:, :-1] * symbols + y[:, : ks[-1]], np.full(prompts, -1)]
        places = (ks[:, None] - 1 - np.arange(ks[-1])).clip(min=-1)
        prompt, at, symbol = np.indices((prompts, len(ks), symbols - (symbols == 2))).reshape(3, -1)
        history = cells.astype(np.int16)[prompt[:, None], places[at]]
        offset = probabilities.mean(axis=(0, 1))[symbol]
        target = probabilities[prompt, at, symbol] - offset
        return cls(prompt, history, context[prompt, ks[at]], symbol, offset, target)

    def where(self, chosen: Array) -> "Rows":
        return Rows._make(part[chosen] for part in self)

    def counts(self, by_age: Floats, shape: tuple[int, ...]) -> Floats:
        """(rows, contexts, symbols), where a symbol counts for its entry of `by_age`."""
        rows, cells = len(self.history), shape[0] * shape[1] + 1
        places = (self.history + 1 + cells * np.arange(rows)[:, None]).ravel()
        sums = np.bincount(places, np.tile(by_age, rows), rows * cells)
        return np.asarray(sums, np.float64).reshape(rows, cells)[:, 1:].reshape(rows, *shape)


class Prior(NamedTuple):
    logits: Floats  # (groups,)
    log_alpha: Floats  # (groups, contexts, symbols)
    #: One entry, or none if old symbols count in full.
    log_discount: Floats
    largest_log_discount: float = 0.0

    def flat(self) -> Floats:
        return np.r_[self.logits, self.log_alpha.ravel(), self.log_discount]

    def like(self, flat: Floats) -> "Prior":
        logits, alpha, discount = np.split(flat, np.cumsum([len(self.logits), self.log_alpha.size]))
        return self._replace(
            logits=logits,
            log_alpha=alpha.reshape(self.log_alpha.shape).clip(LEAST_LOG, LARGEST_LOG),
            log_discount=discount.clip(LEAST_LOG_DISCOUNT, self.largest_log_discount),
        )

    def response(self, rows: Rows) -> "Response":
        return Response(self, rows)

    def with_groups(self, chosen: Array) -> "Prior":
        return self._replace(logits=self.logits[chosen], log_alpha=self.log_alpha[chosen])

    @property
    def weights(self) -> Floats:
        return np.exp(self.logits - np.logaddexp.reduce(self.logits))

    @property
    def discount(self) -> float:
        return float(np.exp(self.log_discount.sum()))


class Response:
    """What a prior predicts at each row. Arrays begin with (groups, rows)."""

    def __init__(self, prior: Prior, rows: Rows) -> None:
        from scipy.special import gammaln

        self.prior, self.rows = prior, rows
        self.ages, self.every = np.arange(rows.history.shape[1]), np.arange(len(rows.target))
        self.alpha = np.exp(prior.log_alpha)[:, None]
        self.shifted = self.alpha + rows.counts(prior.discount**self.ages, self.alpha.shape[2:])

        def log_beta(alpha: Floats) -> Floats:
            return gammaln(alpha).sum(axis=(2, 3)) - gammaln(alpha.sum(axis=3)).sum(axis=2)

        logs = prior.logits[:, None] + log_beta(self.shifted) - log_beta(self.alpha)
        self.weights = np.exp(np.maximum(logs - logs.max(axis=0), -200))  # clear of subnormals
        self.weights /= self.weights.sum(axis=0)
        current = self.shifted[:, self.every, rows.context]
        self.total = current.sum(axis=2)
        self.each = current[:, self.every, rows.symbol] / self.total
        self.predictions: Floats = (self.weights * self.each).sum(axis=0)
        self.residuals: Floats = self.predictions - rows.offset - rows.target

    def jacobian(self) -> Floats:
        """(parameters, rows), in the order of `Prior.flat`."""
        from scipy.special import digamma

        def slope(alpha: Floats) -> Floats:
            return digamma(alpha) - digamma(alpha.sum(axis=3, keepdims=True))

        rows, shape = self.rows, self.alpha.shape[2:]
        by_logit = self.weights * (self.each - self.predictions)
        by_count = by_logit[..., None, None] * slope(self.shifted)
        own = np.eye(shape[1])[rows.symbol] - self.each[..., None]
        by_count[:, self.every, rows.context] += (self.weights / self.total)[..., None] * own
        by_alpha = self.alpha * (by_count - by_logit[..., None, None] * slope(self.alpha))
        parts = [by_logit, np.moveaxis(by_alpha, 1, -1).reshape(-1, len(self.every))]
        if len(self.prior.log_discount):
            aged = rows.counts(self.ages * self.prior.discount**self.ages, shape)
            parts.append(np.einsum("grcs,rcs->r", by_count, aged))
        return np.vstack(parts)


class ChainSearch(Search[Prior, Rows]):
    most_groups, additions = 6, 2

    def __init__(
        self, rows: Rows, shape: tuple[int, int], discounted: bool, rng: np.random.Generator
    ) -> None:
        super().__init__(rows, rng)
        ages = max(rows.history.shape[1], 1)
        counts = self.rows.counts(np.ones(rows.history.shape[1]), shape) + 0.5
        #: For each row, the chain that its own history suggests.
        self.chains = counts / counts.sum(axis=2, keepdims=True)
        self.blank = Prior(np.zeros(0), counts[:0], np.zeros(+discounted), LARGEST_LOG_COUNT / ages)

    def starts(self, groups: int) -> Iterator[Prior]:
        fewer = self.fits[groups - 1].prior if groups > 1 else self.blank
        chains = self.chains[self.rng.choice(len(self.chains), 500)]
        members = best_clusters(chains.reshape(len(chains), -1), groups, self.rng) + 1e-3
        centres = np.einsum("pg,pcs->gcs", members / members.sum(axis=0), chains)
        for strength in STRENGTHS:
            yield fewer._replace(logits=np.zeros(groups), log_alpha=np.log(strength * centres))
        if groups == 1:
            return
        squares = fewer.response(self.rows).residuals ** 2 + self.exact
        logits = np.log(np.append(fewer.weights + 1e-6, 1 / groups))
        for row in self.rng.choice(len(squares), self.additions, p=squares / squares.sum()):
            for strength in STRENGTHS:
                added = np.log(strength * self.chains[row, None])
                yield fewer._replace(logits=logits, log_alpha=np.r_[fewer.log_alpha, added])
